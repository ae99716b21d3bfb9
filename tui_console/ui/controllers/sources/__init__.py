"""The Plugins and MCP Servers panes."""
