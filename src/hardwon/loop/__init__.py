"""Takes one event from start to end."""
