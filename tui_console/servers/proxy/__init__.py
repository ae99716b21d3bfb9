"""Stands between a real client and a server, reloads the server, and captures the traffic for the console."""
