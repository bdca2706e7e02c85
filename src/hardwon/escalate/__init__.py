"""Moves recurring lessons up: tiers, proposals and instruction files."""
