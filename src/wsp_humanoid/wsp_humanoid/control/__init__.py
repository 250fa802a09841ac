"""Whole-body tracking: the reference, what happens to it on the way, and the control loop."""
