"""WorldSimProbe Task 3: traces, take folders and reference rows."""
