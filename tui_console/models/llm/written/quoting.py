"""Tells markup that a model uses from markup that it only shows, in code or in a quotation."""

import re

_SHOWN = (
    r"(?P<fence>`{3,}+|^[ \t]*+~{3,}+)[^`\n]{0,80}+\n(?s:.*?)(?:^[ \t]*+(?P=fence)|\Z)"
    r"|(?P<ticks>`{1,3}+)[^\n]{1,2000}?(?P=ticks)"
    r"|^ {0,3}>.*"
    r"|(?<=\n\n)(?:(?: {4}|\t).*\n?)++"
)
_QUOTED = r"\"[^\"\n]{0,2000}+\"|“[^“”\n]{0,2000}+”"


def first_unquoted(pattern: str, text: str) -> re.Match[str] | None:
    """Find the first match outside code fences, code spans, indented code, block quotes and quotation marks."""
    if not re.search(pattern, text):
        return None
    quoted_markup = rf"[\"'“‘«](?={pattern})(?s:.*?)(?:\n\n|\Z)"  # quotes inside it say nothing of where it ends
    scanner = re.compile(rf"(?P<used>{pattern})|{_SHOWN}|{quoted_markup}|{_QUOTED}", re.M)
    return next((found for found in scanner.finditer(text) if found["used"] is not None), None)
