"""Keeps what the user's sources offer in a file, and says how they have changed since."""
