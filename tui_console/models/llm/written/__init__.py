"""Reads the tool calls that a model writes in its text."""
