"""How messages travel to an MCP server: stdio and HTTP, with sign-in."""
