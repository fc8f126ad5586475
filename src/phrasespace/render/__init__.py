"""Plots, and how results look outside a terminal."""
