"""The order-aware encoder: block-triangular word matrices, from a corpus or from a teacher."""
