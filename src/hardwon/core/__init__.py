"""Plain types and settings."""
