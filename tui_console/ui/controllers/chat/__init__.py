"""The chat pane: its log, its input, and saved chats."""
