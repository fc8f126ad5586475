"""Compositionality: how literal a phrase and each of its words are, and the list of idioms."""
