"""The one reader of shell lines. `reader.parse` gives the commands, and everything else asks those."""
