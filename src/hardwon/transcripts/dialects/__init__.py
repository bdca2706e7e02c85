"""Each library's way of writing a message, translated into the one form of `neutral.py`."""
