"""`lessons.md`: its format, importing other layouts, and reconciling it with the store."""
