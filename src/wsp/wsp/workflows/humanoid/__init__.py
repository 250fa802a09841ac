"""Runs, records and studies the humanoid."""
