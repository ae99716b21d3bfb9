"""Checks the user's tools: lint, probe, scenarios, snapshots and evals."""

SUFFIX = ".scenario.toml"
