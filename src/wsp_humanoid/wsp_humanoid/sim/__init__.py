"""The Unitree G1's model, and its world in SAPIEN."""
