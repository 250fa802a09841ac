"""The humanoid's recorded takes."""
