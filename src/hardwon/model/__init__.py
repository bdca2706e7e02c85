"""The optional model. No library is imported, and no call is made, unless one is configured."""
