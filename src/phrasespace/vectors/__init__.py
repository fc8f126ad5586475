"""Statistics: co-occurrence, weighting, reduction and the contexts of occurrences."""
