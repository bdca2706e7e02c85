"""Which lessons apply to a prompt, an action or an error. The usual answer is none."""
