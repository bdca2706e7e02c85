"""Recoveries: whether a success is at the goal that failed, and what changed in between."""
