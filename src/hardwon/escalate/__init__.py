"""A lesson that does not stick becomes a step in a skill, a standing instruction, or a gate."""
