"""Exercises tools with inputs made from their schemas, and servers with requests that test the protocol."""
