"""RoboTwin's own task code as a world. It runs in a process of its own."""
