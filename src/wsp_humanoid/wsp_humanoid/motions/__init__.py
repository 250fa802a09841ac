"""Motion files for the humanoid to follow."""
