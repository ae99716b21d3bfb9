"""Scenarios: tests of tools that are written as TOML files."""
