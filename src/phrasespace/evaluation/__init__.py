"""Yardsticks: rated sets, and how well a model agrees with them."""
