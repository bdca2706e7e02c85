"""Words and word lists for prose. They rank and suggest."""
