"""The regions of the main screen. They draw; the controllers decide what."""
