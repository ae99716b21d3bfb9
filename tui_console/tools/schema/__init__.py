"""Reads JSON Schemas, and checks values against them."""

from tui_console.tools.schema.arguments import decode_strings, from_text, is_password, passwords, prepare
from tui_console.tools.schema.reading import (
    alternatives,
    anchors,
    choices,
    defaults,
    is_free_form,
    properties,
    required,
    resolve,
    suggestions,
    takes_other_keys,
    target,
    titles,
)
from tui_console.tools.schema.validation import Verdict, check, problems

__all__ = [
    "Verdict",
    "alternatives",
    "anchors",
    "check",
    "choices",
    "decode_strings",
    "defaults",
    "from_text",
    "is_free_form",
    "is_password",
    "passwords",
    "prepare",
    "problems",
    "properties",
    "required",
    "resolve",
    "suggestions",
    "takes_other_keys",
    "target",
    "titles",
]
