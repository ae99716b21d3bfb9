"""Adapts a request to a model: names, schemas and history."""
