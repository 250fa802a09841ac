"""Trains a student of the tracking policy, which bears a delay between it and the joints."""
