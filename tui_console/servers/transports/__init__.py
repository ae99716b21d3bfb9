"""Carries messages to an MCP server, over stdio or over HTTP with sign-in."""
