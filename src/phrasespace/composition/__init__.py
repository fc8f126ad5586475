"""Models that build the meaning of a text from its words."""
