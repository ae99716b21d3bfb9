"""Runs scenarios, and reports on them."""
