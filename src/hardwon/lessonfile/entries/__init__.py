"""The format of the lessons file. docs/lessons-file.md describes it."""
