"""Tests and lint, from the screen."""
