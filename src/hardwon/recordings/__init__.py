"""Drives the loop over recorded runs."""
