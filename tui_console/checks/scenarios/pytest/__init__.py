"""The former home of the pytest plugin."""
