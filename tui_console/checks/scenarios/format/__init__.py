"""Finds, reads and writes scenario files."""
