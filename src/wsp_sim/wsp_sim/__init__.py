"""SAPIEN worlds, tasks and rendering for wsp."""
