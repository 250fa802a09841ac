"""Simulated worlds: the built-in one, RoboTwin's, and the mock robot's."""
