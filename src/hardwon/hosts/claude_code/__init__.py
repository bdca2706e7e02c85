"""Claude Code: its hooks, its settings and its wording."""
