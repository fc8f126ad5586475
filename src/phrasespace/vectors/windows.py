"""The context of an occurrence: the nearest content words on each side, within its sentence."""
