"""Looking after a store: erasing, backing up, and exchanging with the team's server."""
