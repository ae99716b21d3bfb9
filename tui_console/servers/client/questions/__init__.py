"""Answers what a server asks of the console and of its user."""
