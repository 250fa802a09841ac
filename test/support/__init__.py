"""Helpers and doubles for the tests."""
