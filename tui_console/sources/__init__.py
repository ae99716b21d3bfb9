"""Gives plugins and servers one lifecycle: the registry says what should run, and a supervisor keeps it up."""
