"""Rotations, a URDF's frames, and stereo cameras."""
