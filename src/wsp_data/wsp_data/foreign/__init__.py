"""Bags that wsp did not record: their streams, the health of those, and rows made of them."""
