"""The inspector: its list of calls, and the details of whatever is chosen."""
