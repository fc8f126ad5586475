"""Readers for rated sets, as their authors publish them. Each returns a table."""
