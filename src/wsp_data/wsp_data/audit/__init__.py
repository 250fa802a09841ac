"""The audit: how well the operator's link worked during a take."""
