"""The database that keeps everything: its tables, its two engines, and the spool for when it cannot be used."""
