"""A model compares failed with successful attempts and proposes checks, which other runs test. See `comparison.py`."""
