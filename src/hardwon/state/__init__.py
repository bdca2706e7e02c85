"""What is remembered of a run between its events."""
