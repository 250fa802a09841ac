"""Checks of the raw streams: whether the joints' readings and the pictures can be believed."""
