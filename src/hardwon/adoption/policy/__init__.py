"""What differs when the rules are a policy for an agent with tools of its own, and not for a coding agent."""
