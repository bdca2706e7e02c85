"""Pure functions that read prompts, commands and errors. The store indexes with them; recall and capture compare.

Patterns here are compiled where they are used, never at import: a hook pays for every one it compiles.
"""
