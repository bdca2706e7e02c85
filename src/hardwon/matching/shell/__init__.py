"""The one reader of shell lines. `reader.parse` gives the commands, and everything else asks those."""

PROJECT_ROOT = "//root"  # stands for the repository's root at the start of a command's path
