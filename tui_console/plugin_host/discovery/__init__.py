"""Finds plugins, and decides which of them run under which name."""
