"""Reads other clients' config files as our own tables."""
