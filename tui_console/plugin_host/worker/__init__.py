"""Runs inside a plugin's process. It may import only the standard library, pydantic and docstring_parser."""
