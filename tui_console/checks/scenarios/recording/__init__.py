"""Turns a chat or a call into a scenario, with the model's replies."""
