"""Matrix-space models: words are matrices, and a phrase is their product."""
