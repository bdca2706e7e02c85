"""The server engine. It needs the `postgres` extra."""
