"""The tables, and everything that writes them."""
