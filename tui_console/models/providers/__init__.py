"""Which providers exist, where their requests go, and what they accept."""
