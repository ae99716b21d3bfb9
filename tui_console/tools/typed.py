"""Reads and writes calls as people type them: `tool key=value`."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping

from tui_console.base.errors import UserError, suggestion
from tui_console.tools import schema
from tui_console.tools.tool import Json

_KEY = re.compile(r"\s*([^\s=\"']+)=")
_NEXT_KEY = re.compile(r"\s[A-Za-z_][\w.\[\]-]*=|\Z")
_QUOTED = re.compile(r"""(?s)(?:"((?:[^"]|"")*)"|'([^']*)'|“([^”]*)”)(?=\s|\Z)""")


class _QuotedNull(str):
    """Marks the text "null" that was typed in quotes, and so means the word."""


def split_line(line: str) -> dict[str, str]:
    """Find the pairs in `city=New York note="a b=c" tags=["x", "y"]`. An unquoted value runs up to the next key."""
    pairs, at = {}, 0
    line = line.rstrip()
    while at < len(line):
        key = _KEY.match(line, at)
        if not key:
            raise UserError(f"Expected key=value, but found {line[at:].split()[0]!r}.")
        pairs[key[1]], at = _value(line, key.end(), key[1])
    return pairs


def _value(line: str, at: int, key: str) -> tuple[str, int]:
    if quoted := _QUOTED.match(line, at):
        text = (quoted[1] or "").replace('""', '"') or quoted[2] or quoted[3] or ""
        return _QuotedNull(text) if text == "null" else text, quoted.end()
    if line.startswith(('"', "'"), at):
        raise UserError(f"The quote in the value of {key} is not closed.")
    end = at
    if line.startswith(("[", "{"), at):
        try:
            end = json.JSONDecoder().raw_decode(line, at)[1]
        except (ValueError, RecursionError):
            end = at  # not JSON, so plain text
    following = _NEXT_KEY.search(line, end)
    assert following
    return line[at : following.start()].rstrip(), following.start()


def from_line(line: str, root: Json) -> Json:
    """Read a typed line. Text without a key goes to the only argument that there is, or that is required."""
    sole = schema.required(root) or list(schema.properties(root, root))
    key = _KEY.match(line)
    has_key = key and (_NEXT_KEY.match(f" {key[1]}=") or key[1] in schema.properties(root, root))  # a URL has none
    if line.strip() and len(sole) == 1 and not has_key:
        line = f"{sole[0]}={line.lstrip()}"
    return to_arguments(split_line(line), root)


def split_words(words: Iterable[str]) -> dict[str, str]:
    """Find the pairs among command-line arguments."""
    pairs = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not key or not equals:
            raise UserError(f"Expected key=value, but found {word!r}.")
        pairs[key] = value
    return pairs


def to_arguments(pairs: Mapping[str, str], root: Json, is_unchecked: bool = False) -> Json:
    """Give each value the schema's type. A mistyped key is an error, since many tools would ignore it."""
    if not is_unchecked and (problem := unknown_key(pairs, root)):
        raise UserError(problem)
    fields = schema.properties(root, root)
    return {
        key: "null" if isinstance(text, _QuotedNull) else schema.from_text(text, fields.get(key, {}), root)
        for key, text in pairs.items()
    }


def unknown_key(keys: Iterable[str], root: Json) -> str | None:
    fields = schema.properties(root, root)
    takes_any = not fields or schema.takes_other_keys(root)
    for key in keys:
        if key not in fields and not takes_any:
            return f"There is no argument {key!r}.{suggestion(key, fields) or ' Try ' + ', '.join(fields)}"
    return None


def to_words(arguments: Json, root: Json) -> list[str]:
    """Write the command-line arguments that give `arguments` back."""
    pairs = {key: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for key, v in arguments.items()}
    words = [f"{key}={text}" for key, text in pairs.items()]
    try:
        exact = json.dumps(to_arguments(split_words(words), root)) == json.dumps(arguments)
    except UserError:
        exact = False
    plain = all(word.isprintable() and not word.startswith("-") for word in words)
    return words if exact and plain else ["--args", json.dumps(arguments)]


def to_command(tool: str, arguments: Json, root: Json, options: Iterable[str]) -> str:
    """Write the `tuiconsole call` command that makes this call, quoted for a POSIX shell."""
    return shlex.join(["tuiconsole", "call", tool, *to_words(arguments, root), *options])
