"""Detects secrets, and masks them where text leaves the console."""
