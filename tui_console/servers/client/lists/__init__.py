"""Fetches a server's lists of tools, resources and prompts, and keeps them up to date."""
