"""The console as an MCP client: one connection, its lists and its answers."""
