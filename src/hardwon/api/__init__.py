"""`Memory` and `Run`: what Python programs, the CLI and the MCP server call."""
