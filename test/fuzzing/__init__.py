"""Feeds damaged input to wsp's own parsers. CONTRIBUTING.md says how to run it."""
