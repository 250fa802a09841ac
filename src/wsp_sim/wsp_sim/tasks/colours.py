"""The colours of the built-in tasks' objects, in linear RGB."""

RED, GREEN, BLUE = (0.8, 0.02, 0.02), (0.03, 0.5, 0.06), (0.02, 0.1, 0.8)
DARK_WOOD, PALE_WOOD, BRASS = (0.2, 0.09, 0.035), (0.55, 0.33, 0.14), (0.85, 0.62, 0.08)
