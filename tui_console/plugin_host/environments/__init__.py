"""Finds or builds the Python environment that a plugin runs in."""
