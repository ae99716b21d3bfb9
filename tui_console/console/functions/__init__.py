"""The console's own functions. Each is a tool for any model, a palette entry, a slash command and a headless call.

Together they may cost a model 1,800 tokens, so their descriptions are short. Their examples are in examples.toml.
"""
