"""A small stand-in for a RoboTwin checkout. It has the same API, and none of its code."""
