"""People's mesh files, turned into assets that SAPIEN loads the same way every time."""
