"""Connects the panes to the Console. Imported only after the first paint."""
