"""Holds what plugin authors import. It needs only the standard library."""
