"""Pictures on their way to the operator."""
