"""The formats that wsp writes."""
