"""Measures of how good an episode is to learn from, and the flags that they raise."""
