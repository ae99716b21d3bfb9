"""Errors whose message is meant for the user."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """The user can put this right, and sees only the message. It names the cause, and the file, key or line."""


def suggestion(wrong: str, names: Iterable[str], cutoff: float = 0.5) -> str:
    """Give a sentence to append that offers the nearest of `names`, or nothing if none is near."""
    near = difflib.get_close_matches(wrong, list(names), n=1, cutoff=cutoff)
    return f" Did you mean {near[0]!r}?" if near else ""
