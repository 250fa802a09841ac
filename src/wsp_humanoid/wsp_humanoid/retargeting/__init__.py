"""A person's motion as the G1's."""
