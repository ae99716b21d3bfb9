"""Remembers the user's secrets, and masks them, and all that has the shape of one, in what leaves the console."""

import json
import re
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from itertools import count, islice
from typing import Any, Literal, TypeVar, cast
from urllib.parse import quote, quote_plus, unquote

from tui_console.base.nesting import MAX_DEPTH
from tui_console.secrets import sentences, shapes
from tui_console.secrets.names import secrecy
from tui_console.secrets.settings import replace_secrets

T = TypeVar("T")
Span = tuple[int, int, str]
"""Where a secret starts and ends, and what goes in its place."""

Exit = Literal["screen", "model", "file"]
"""Where text is going; stdout counts as the screen. A file gets no secret at all. An access token that a tool has
just issued is of use only to whoever passes it on, so the screen and the model get it. A model also keeps the
passwords that it was told or chose itself."""

MASK = "[secret]"
MAX_TOLD = 256
"""How many of the secrets that passed through the chat are remembered."""
LONG_TEXT = 100_000
SLICE = 500_000
OVERLAP = 20_000
"""More than the longest secret has characters."""
BATCH = 200
"""How many items of a long list are searched at once."""

_IDENTIFIER = "<identifier>"
"""Stands for the name of a text that a program reads, such as a key. A plain word there is never taken for a secret."""
_IDENTIFYING = (
    "role",
    "id",
    "call_id",
    "source",
    "tool",
    "name",
    "schema",
    "output_schema",
    "accepted_schema",
    "short_schema",
    "kind",
    "direction",
)
"""The fields of our dataclasses that hold such texts."""
_OPAQUE = ("images", "model_images", "icon", "extras")
"""The fields that hold bytes, or what a provider has signed."""
_ISSUED = re.compile(r"(?i)(?:access|session|id|auth)[_-]?token$")
_LABEL = re.compile(
    r"""(?i)(?:pass(?:word|wd|code|phrase)?|pwd|secret|token|key|pin)(\\?"|')?(?: ?[=:] ?| is | to | )(\\*["'])?$"""
)


class Secrets:
    """A value is masked the more freely, the less it is like ordinary text.

    A random one is masked wherever it stands, a short one or a plain word only as a word of its own, and a number or a
    common word only after a label such as "password".
    """

    def __init__(self) -> None:
        self._own: dict[str, None] = {}
        self._told: dict[str, None] = {}
        self._issued: deque[str] = deque(maxlen=MAX_TOLD)
        self._variables: dict[str, str] = {}
        self._spellings: dict[Exit, list[str]] = {}
        self._clean_texts: deque[tuple[int, int, int]] = deque(maxlen=16)
        self.version = 0
        """Grows whenever a secret is learned."""

    @property
    def has_told(self) -> bool:
        """Whether a model may be sent something that the screen would mask."""
        return bool(self._told)

    def add(self, value: str, is_told: bool = False) -> None:
        """Remember a secret. `is_told`: a model was told it or chose it, and so may go on using it."""
        value = re.sub(r"(?i)^(bearer|basic|token)\s+", "", value.strip())
        known = self._told if is_told else self._own
        if value and MASK not in value and value not in known:
            known[value] = None
            if len(self._told) > MAX_TOLD:
                del self._told[next(iter(self._told))]
            self._spellings = {}
            self.version += 1

    def learn(self, settings: Mapping[str, Any]) -> None:
        """Remember the secrets in variables or in a table of settings."""

        def remember(label: str, value: str) -> str:
            if not re.match(r"(?:/|~/|\./|[A-Za-z]:\\)\S*\.\w{2,5}$", value):  # the path of a file of credentials
                self.add(value)
            return value

        replace_secrets(settings, remember)

    def learn_said(self, sentence: str) -> None:
        """Remember the secrets in a sentence to a model, as in "log in with password hunter2"."""
        for value in sentences.find(sentence):
            self.add(value, is_told=True)

    def learn_issued(self, result: str) -> None:
        """Remember the access tokens that a tool has just issued, so that the user or a model can pass them on."""
        if "token" in result.lower():  # every call comes by here, on the event loop
            found = shapes.find(result)
            self._issued += (result[each.start : each.end] for each in found if _ISSUED.search(each.label))

    def variable_for(self, value: str, name: str) -> str:
        """Give the variable that stands for a secret in a file: `name`, numbered if it already stands for another."""
        names = (name if number == 1 else f"{name}_{number}" for number in count(1))
        return next(each for each in names if self._variables.setdefault(each, value) == value)

    def mask(self, value: T, to: Exit = "screen") -> T:
        """Mask a text, or every text in JSON-like data or a dataclass. What holds no secret is given back itself."""
        return cast(T, self._mask_value(value, to, "", 0))

    def mask_line(self, line: str, line_before: str) -> str:
        """Mask a line of a log, which may go on with a private key that the masked line before it is part of."""
        is_in_key = line_before == MASK or ("BEGIN" in line_before and line_before.endswith("PRIVATE KEY-----"))
        return MASK if is_in_key and re.fullmatch(r"\s*[A-Za-z0-9+/=]+", line) else self.mask(line)

    def _mask_value(self, value: Any, to: Exit, name: str, depth: int) -> Any:
        if isinstance(value, str):
            if name is _IDENTIFIER and shapes.is_ordinary(value.replace(".", "_")):
                return value
            return self._mask_text(value, to) if secrecy(name) == "none" else self._mask_named(name, value, to)
        if depth > 2 * MAX_DEPTH:  # a value may stand inside a message
            return MASK
        if isinstance(value, dict):
            pairs = [
                (
                    self._mask_value(key, to, _IDENTIFIER, depth + 1),
                    self._mask_value(item, to, name if name is _IDENTIFIER else str(key), depth + 1),
                )
                for key, item in value.items()
            ]
            is_same = all(new[0] is old[0] and new[1] is old[1] for new, old in zip(pairs, value.items(), strict=True))
            return value if is_same else dict(pairs)
        if isinstance(value, list | tuple):
            items = list(self._mask_items(value, to, name, depth + 1))
            if all(new is old for new, old in zip(items, value, strict=True)):
                return value
            return items if isinstance(value, list) else tuple(items)
        if is_dataclass(value) and not isinstance(value, type):
            parts = {field.name: getattr(value, field.name) for field in fields(value) if field.name not in _OPAQUE}
            names = {key: _IDENTIFIER if key in _IDENTIFYING else "" for key in parts}
            masked = {key: self._mask_value(part, to, names[key], depth) for key, part in parts.items()}
            return value if all(masked[key] is part for key, part in parts.items()) else replace(value, **masked)
        return value

    def _mask_items(self, items: list[Any] | tuple[Any, ...], to: Exit, name: str, depth: int) -> Iterator[Any]:
        rest = iter(items)
        while batch := list(islice(rest, BATCH)):
            if len(batch) == BATCH and self._is_clean(batch, to, name):
                yield from batch
            else:
                yield from (self._mask_value(item, to, name, depth) for item in batch)

    def _is_clean(self, batch: list[Any], to: Exit, name: str) -> bool:
        try:
            text = json.dumps(batch, ensure_ascii=False)
        except (TypeError, ValueError, RecursionError):
            return False
        return secrecy(name) == "none" and "\\" not in text and self._mask_text(text, to) is text

    def _mask_named(self, name: str, value: str, to: Exit) -> str:
        """Mask a value as it would be masked behind its name in JSON text."""
        label = f'"{name}": "'
        masked = self._mask_text(f'{label}{value}"', to)
        if not masked.startswith(label):
            return self._mask_text(value, to)
        return value if masked[len(label) : -1] == value else masked[len(label) : -1]

    def _mask_text(self, text: str, to: Exit) -> str:
        """A long text comes by several times, as a frame, a result and a record, and is searched only once if clean."""
        if len(text) < LONG_TEXT:
            return self._replace(text, to)
        key = (hash(text), len(text), self.version)
        if key in tuple(self._clean_texts):  # a copy, since threads mask too
            return text
        if (for_file := self._replace(text, "file")) is text:
            self._clean_texts.append(key)
        return for_file if to == "file" or for_file is text else self._replace(text, to)

    def _replace(self, text: str, to: Exit) -> str:
        spans = self._spans(text, to) if len(text) <= SLICE else list(self._spans_by_slice(text, to))
        if not spans:
            return text
        pieces, done = [], 0
        for start, end, mask in sorted(spans):
            if start >= done:
                pieces += [text[done:start], mask]
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    def _spans(self, text: str, to: Exit) -> list[Span]:
        spans = [span for spelling in self._known(to) if spelling in text for span in _places(spelling, text)]
        if len(text) > 8:
            spans += [(f.start, f.end, MASK) for f in shapes.find(text) if not self._is_spared(text, f, to)]
        return spans

    def _spans_by_slice(self, text: str, to: Exit) -> Iterator[Span]:
        """No other thread runs during one search, so a long text is searched in slices that overlap."""
        for at in range(0, len(text), SLICE):
            offset = max(0, at - OVERLAP)
            for start, end, mask in self._spans(text[offset : at + SLICE + OVERLAP], to):
                if at <= offset + start < at + SLICE:
                    yield offset + start, offset + end, mask

    def _is_spared(self, text: str, found: shapes.Found, to: Exit) -> bool:
        value = text[found.start : found.end]
        if value in shapes.COMMON and found.label != "password":
            return True
        if to == "file":
            return False
        is_needed = (to == "model" and value in self._told) or (
            value in self._issued and text[found.start - 1] in "\"'"
        )
        return is_needed and (value.startswith("eyJ") or not shapes.find(value))

    def _known(self, to: Exit) -> list[str]:
        if to not in self._spellings:
            values = [*self._own] if to == "model" else [*self._own, *self._told]
            self._spellings[to] = list({spelling for value in values for spelling in _spellings(value)})
        return self._spellings[to]


def _spellings(value: str) -> set[str]:
    """Spell a value plainly, as JSON, as Python and in a URL. Its long lines count too, as logs are masked by line."""
    in_json = {json.dumps(value, ensure_ascii=is_escaped)[1:-1] for is_escaped in (True, False)}
    in_url = {
        unquote(value),
        *(how(value, safe, errors="replace") for how in (quote, quote_plus) for safe in ("", "/")),
    }
    return {value, repr(value)[1:-1], *in_json, *in_url, *re.findall(r"(?m)^(\S{16,})\r?$", value)}


def _places(secret: str, text: str) -> Iterator[Span]:
    """Find where a text has this secret, and not merely its characters."""
    is_ordinary = shapes.is_ordinary(secret)
    is_number = secret.replace(".", "").isdigit() and len(secret) < 16
    needs_label = is_number or len(secret) < (5 if is_ordinary else 3) or secret.lower() in shapes.COMMON
    for match in re.finditer(re.escape(secret), text):
        start, end = match.span()
        before = text[max(0, start - 20) : start]
        if is_ordinary or len(secret) < 8:
            is_inside_word = re.search(r"\w$", before) and not re.search(r"\\[nrt]$", before)
            if is_inside_word or re.match(r'\w|\.\d|":', text[end : end + 2]):
                continue
        if not needs_label:
            yield start, end, MASK
        elif (label := _LABEL.search(before)) and (is_number or label[2] or "=" in label[0]):
            is_json_value = label[1] and not label[2]
            if is_number or not is_json_value:
                yield start, end, f"{label[1]}{MASK}{label[1]}" if is_json_value else MASK
