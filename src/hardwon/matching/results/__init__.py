"""The one reader of results: whether a call passed, failed or left that unknown, and what went wrong."""
