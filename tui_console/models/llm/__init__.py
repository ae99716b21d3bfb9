"""Asks a language model through litellm's process, with native or prompted tool calling."""
