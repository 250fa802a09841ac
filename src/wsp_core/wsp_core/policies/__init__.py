"""A policy in the loop: who drives, how its actions move the arms, and what its rollouts show."""
