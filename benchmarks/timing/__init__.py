"""The cases that `speed.py` times, their inputs and peers, and the one clock."""
