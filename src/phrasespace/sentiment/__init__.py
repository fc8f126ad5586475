"""Phrase sentiment: learning from scored phrases that *not* flips and *very* amplifies."""
