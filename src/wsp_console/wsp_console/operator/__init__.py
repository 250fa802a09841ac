"""What the operator asks for, and what the page is shown."""
