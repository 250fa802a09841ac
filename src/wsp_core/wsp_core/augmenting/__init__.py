"""Moves a demonstration's subtasks with their objects, to solve a scene that it never saw."""
