"""Text: readers, tokens, the index, concordance and phrase candidates."""
