"""Enforces the lessons that a person has made gates."""
