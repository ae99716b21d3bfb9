"""Reads tools' definitions, and finds what makes them fail."""
