"""Offers the user's plugins as an MCP server."""
