"""Composition functions that are fitted to observed phrase vectors (thesis 2.2 and 3.3)."""
