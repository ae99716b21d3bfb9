"""Reads just enough of a line of JSON-RPC to route it. Any line is welcome, however broken or large."""

import json
import re
from contextlib import suppress
from typing import Any

from tui_console.tools.tool import Json

LARGE = 512 * 1024
"""A longer line is passed on in pieces of this size, and only its two ends are read."""
ENDS = 16 * 1024

_SCALAR = rb'(?:"(?:[^"\\]|\\.){0,500}"|[\w.+-]{1,50})'
_MEMBER = rb'\s*"\w{1,50}"\s*:\s*' + _SCALAR + rb"\s*"
_OPENING = re.compile(rb"\s*\{((?:" + _MEMBER + rb",){0,8})")
_CLOSING = re.compile(rb'[]}"]\s*((?:,' + _MEMBER + rb"){1,8})\}\s*\Z")


def outline(head: bytes, tail: bytes) -> Json:
    """Return a large message's short members, such as `id` and `method`. They lie before or after its payload."""
    found: Json = {}
    for match in (_OPENING.match(head[:ENDS]), _CLOSING.search(tail[-ENDS:])):
        with suppress(ValueError):
            found |= json.loads(b"{%s}" % match[1].strip(b",")) if match else {}
    return found


def encode(message: Json) -> bytes:
    return json.dumps({"jsonrpc": "2.0"} | message, separators=(",", ":")).encode() + b"\n"


def key(identifier: Any) -> str:
    """Return an id in a form that can be hashed, whatever was sent as one. It tells 1 from "1"."""
    return repr(identifier)
