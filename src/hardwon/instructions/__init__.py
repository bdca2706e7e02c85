"""The files in which people have already written rules for their agents, and which host reads which."""
