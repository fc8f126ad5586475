"""Word matrices from plain text (thesis chapter 5), and the loops that train them."""
