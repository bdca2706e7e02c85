"""Turns a person's corrections and an agent's recoveries into draft lessons."""
