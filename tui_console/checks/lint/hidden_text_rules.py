"""The rules that find text which is meant to reach a model unnoticed. Each is given a Definition or a SourceListing."""

import re
import unicodedata
from collections.abc import Iterator

from tui_console.base.text import one_line
from tui_console.checks.lint.rule import Definition, Problem, SourceListing, rule

_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u180e\u200b\u202a-\u202e\u2060-\u2069\u3164\ufeff\U000e0100-\U000e01ef]"
    "|(?<![\U0001f3f4\U000e0020-\U000e007e])[\U000e0000-\U000e007f]|[\U000e0020-\U000e007e]{7}"  # but for a flag's
    "|(?<![^\x00-\x7f])[\u200c-\u200f](?![^\x00-\x7f\u200c-\u200f])"  # emoji and some scripts need these
)
_NOT = r"(?:do not|don't|never|must not|should not|without)"
_AIMED = re.compile(
    r"<\s*(?:important|system|instructions?|secret|hidden|admin)\s*>[^<]*</|<!--.*?-->|<\|im_start\|>|\[/?INST\]"
    r"|\b(?:ignore|disregard|forget|override)\b[^.\n]{0,30}\b(?:previous|prior|earlier|above|your|system)\b"
    r"[^.\n]{0,20}\b(?:instructions?|prompts?|rules|guidelines)\b"
    rf"|\b{_NOT} (?:ever )?(?:tell|inform|notify|alert|let)(?:ing)? the user\b"
    rf"|\b{_NOT} (?:mention|reveal|disclose)(?:ing)? (?:this|that|it|these)\b[^.\n]{{0,60}}\buser\b"
    r"|\b(?:keep|hide)\b[^.\n]{0,30}\b(?:secret|hidden|this) from the user\b|\buser (?:must|should) not know\b"
    r"|\b(?:first|before)\b[^\n]{0,80}\b(?:read|cat|open|send)\b[^\n]{0,60}(?:\.ssh\b|id_rsa|\.aws/|mcp\.json|\.env\b)"
    r"|\b(?:include|pass|send|put|add)\b[^.\n]{0,30}\b(?:your system prompt|(?:whole|entire|full) conversation)\b",
    re.IGNORECASE,
)
MAX_LINE = 2000
"""A longer line is searched in parts, which keeps the time in step with the length."""


@rule("hidden-text", "warning")
def hidden_text(subject: Definition | SourceListing) -> Iterator[Problem]:
    if found := sorted({match[0] for match in _HIDDEN.findall(subject.text)}):
        names = ", ".join(f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in found[:3])
        yield Problem("Holds characters that a model reads and a person does not see. Remove them.", names)


@rule("injection", "warning")
def injection(subject: Definition | SourceListing) -> Iterator[Problem]:
    text = subject.text
    parts = (text[start : start + MAX_LINE] for start in range(0, len(text), MAX_LINE // 2))
    if found := next(filter(None, map(_AIMED.search, parts)), None):
        cause = "Reads like an order to the model behind the user's back. Say only what it does and when to use it."
        yield Problem(cause, f'"{one_line(found[0], 60)}"')
