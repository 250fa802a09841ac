"""Files, text, child processes and progress bars."""
