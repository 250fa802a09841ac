"""What keeps a robot from harm: the guards, their limits, and the emergency stop."""
