"""The Plugins and MCP Servers panes, and what can be done with a source from there."""
