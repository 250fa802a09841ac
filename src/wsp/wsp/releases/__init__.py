"""From demonstrations to a qualified, balanced release."""
