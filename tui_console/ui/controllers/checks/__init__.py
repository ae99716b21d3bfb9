"""Tests, evals, lint and probe, from the screen."""
