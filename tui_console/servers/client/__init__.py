"""Makes the console an MCP client: it holds one connection, its lists and its answers."""
