"""Tests, evals and lint, from the screen."""
