"""The MCP server, and the hooks that are answered inside it."""
