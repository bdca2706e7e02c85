"""One-line additions to Python agent frameworks. Each module needs the extra of its name."""
