"""Reads the motion and the pictures of each kind of episode, for `wsp_core.quality`."""
