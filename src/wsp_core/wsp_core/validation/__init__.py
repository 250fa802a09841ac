"""Checks that compare what each command asked for with what the robot did."""
