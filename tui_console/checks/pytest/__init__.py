"""Runs scenarios as pytest's tests, and provides the `tuiconsole` fixture."""
