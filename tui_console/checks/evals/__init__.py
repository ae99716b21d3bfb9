"""Evals: whether a model chooses the right tool for a sentence. No tool ever runs."""

SUFFIX = ".eval.toml"
