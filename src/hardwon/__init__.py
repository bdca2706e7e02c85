"""Correct an agent once."""
