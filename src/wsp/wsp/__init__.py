"""Nodes, launch files and command line for collecting robot teleoperation data."""

__version__ = "0.1.0"
