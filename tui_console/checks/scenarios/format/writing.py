"""Writes scenario files as a person would lay them out: one header a step, and short tables inline."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w
import tomlkit

from tui_console.base.errors import UserError
from tui_console.base.files import MAX_BYTES, read_text, read_toml, write_atomic
from tui_console.checks.scenarios.format.scenario import Recording
from tui_console.tools.tool import Json

WIDTH = 110
HEADING = "# The model's replies. `tuiconsole test --update` writes them anew."
DATA_KEYS = ("arguments", "result_json", "forms")
_HEADER = r"""[ \t]*\[\[[ \t]*["']?(recording|step|canned)["']?[ \t]*\]\]"""


def to_toml(scenario: Json, recordings: Sequence[Recording]) -> str:
    top = {key: value for key, value in scenario.items() if key not in ("canned", "step")}
    tables = [toml_table(name, entry) for name in ("canned", "step") for entry in scenario.get(name, ())]
    return _within_limit("\n".join([toml_table("", top), *tables, *_recordings(recordings)]))


def store_recordings(path: Path, recordings: Sequence[Recording]) -> None:
    """Replaces the recordings of the file as it is on disk now. All else stays as it was typed."""
    data, text = read_toml(path), read_text(path)
    data.pop("recording", None)
    kept = (_comments(part) if name == "recording" else part for name, part in _parts(text))
    rest = "".join(kept).replace(f"{HEADING}\n", "").rstrip() + "\n"
    try:
        is_whole = repr(tomllib.loads(rest)) == repr(data)
    except tomllib.TOMLDecodeError:
        is_whole = False
    if not is_whole:
        raise UserError(f"{path}: its recording is not in [[recording]] tables of its own. Delete it by hand.")
    _store(path, text, "\n".join([rest, *_recordings(recordings)]))


def store_keys(path: Path, changes: Mapping[tuple[int, int | None], Json]) -> None:
    """Sets keys, or removes those that are None, by the index of a step and of an entry in its `calls`.

    All else stays as it was typed.
    """
    data, text = read_toml(path), read_text(path)
    names, parts = map(list, zip(*_parts(text), strict=True))
    steps = [at for at, name in enumerate(names) if name == "step"]
    try:
        for (step, entry), keys in changes.items():
            document = tomlkit.parse(parts[steps[step]])  # one step only, since tomlkit is slow and regroups tables
            _set(document, 0, entry, _portable(keys), _item)
            _set(data, step, entry, _portable(keys), lambda value: value)
            parts[steps[step]] = tomlkit.dumps(document)
        is_right = tomllib.loads("".join(parts)) == data
    except (LookupError, ValueError):
        is_right = False
    if not is_right:
        raise UserError(f"{path}: its steps are not in [[step]] tables of their own. Change the result by hand.")
    _store(path, text, "".join(parts))


def _set(scenario: Any, step: int, entry: int | None, keys: Json, convert: Callable[[Any], Any]) -> None:
    table = scenario["step"][step] if entry is None else scenario["step"][step]["calls"][entry]
    for key, value in keys.items():
        if value is None:
            del table[key]
        else:
            table[key] = convert(value)


def _item(value: Any) -> Any:
    return tomlkit.value(_multiline(value) or _inline(value))


def _store(path: Path, old: str, new: str) -> None:
    new = _within_limit(new)
    if "\r\n" in old:
        new = new.replace("\n", "\r\n")
    if new != old:
        write_atomic(path, new)


def _within_limit(text: str) -> str:
    if len(text.encode()) + text.count("\n") > MAX_BYTES:
        raise UserError(f"The scenario would be larger than the limit of {MAX_BYTES >> 20} MB.")
    return text


def _parts(text: str) -> Iterator[tuple[str, str]]:
    """Cuts a file's text before each header, and yields each table's name with its part. The top has no name."""
    top, *rest = re.split(f"(?m)^(?={_HEADER})", text.replace("\r\n", "\n"))
    yield "", top
    yield from zip(rest[::2], rest[1::2], strict=True)


def _comments(part: str) -> str:
    return "".join(f"{line}\n" for line in part.split("\n") if line.lstrip().startswith("#"))


def _recordings(recordings: Sequence[Recording]) -> Iterator[str]:
    offered = None
    for number, recording in enumerate(recordings):
        entry = recording.model_dump(exclude_defaults=True)
        if recording.offered == offered:
            entry.pop("offered", None)
        offered = recording.offered or offered
        yield toml_table("recording", entry) if number else f"{HEADING}\n{toml_table('recording', entry)}"


def toml_table(name: str, entries: Json) -> str:
    lines = [line for key, value in _portable(entries).items() for line in _entry(_key(key), value)]
    header = [f"[[{name}]]"] if name else []
    return "".join(f"{line}\n" for line in [*header, *lines])


def _portable(value: Any, key: str = "") -> Any:
    """Turns data that TOML cannot hold into a string of JSON."""
    if isinstance(value, list) and key not in ("arguments", "result", "result_json"):
        return [_portable(item, "arguments" if key == "forms" else "") for item in value]
    if key in DATA_KEYS and value is not None:
        return value if fits_toml(value) and not isinstance(value, str) else json.dumps(value)
    if isinstance(value, dict) and key != "result":
        return {name: _portable(item, name) for name, item in value.items()}
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def fits_toml(value: Any) -> bool:
    """Tells whether TOML can hold a value. It has no null, and no half of a surrogate pair."""
    if isinstance(value, dict):
        return all(map(fits_toml, [*value, *value.values()]))
    if isinstance(value, list):
        return all(map(fits_toml, value))
    return value is not None and not (isinstance(value, str) and re.search("[\ud800-\udfff]", value))


def _entry(key: str, value: Any) -> list[str]:
    line = f"{key} = {_inline(value)}"
    if text := _multiline(value):
        return [f"{key} = {text}"]
    if len(line) <= WIDTH or not value:
        return [line]
    if isinstance(value, list):
        return [f"{key} = [", *(f"    {_inline(item)}," for item in value), "]"]
    if isinstance(value, dict):
        return [f"{key}.{_key(name)} = {_inline(item)}" for name, item in value.items()]
    return [line]


def _multiline(value: Any) -> str | None:
    """Writes a text on several lines, unless one of them could be taken for a header or a comment."""
    if isinstance(value, str) and "\n" in value.strip() and not re.search(r"\r|(?m:^\s*[\[#])", value):
        return _scalar(value, multiline_strings=True)
    return None


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_key(key)} = {_inline(item)}' for key, item in value.items())} }}" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, str) and re.search(r'["\\]', value) and "'" not in value and value.isprintable():
        return f"'{value}'"
    return _scalar(value)


def _scalar(value: Any, multiline_strings: bool = False) -> str:
    return tomli_w.dumps({"v": value}, multiline_strings=multiline_strings).removeprefix("v = ").removesuffix("\n")


def _key(key: str) -> str:
    return tomli_w.dumps({key: 0}).removesuffix(" = 0\n")
