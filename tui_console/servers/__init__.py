"""Connects to MCP servers, stands in front of one as a proxy, and serves plugins as one."""
