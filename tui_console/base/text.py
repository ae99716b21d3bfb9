"""Outside text, made safe and short for showing."""

import json
import re
from typing import Any

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal: a control character becomes its picture, such as ␛."""
    return _UNSAFE.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "�", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(printable(text[: limit * 4]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def letters(name: str) -> str:
    """A name without its case and separators, for matching it loosely."""
    return re.sub(r"[\W_]", "", name.lower())


def pretty(data: Any) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False, default=str)


def brief(arguments: dict[str, Any]) -> str:
    """Arguments on one line, as `city=Oslo days=2`."""

    def show(value: Any) -> str:
        is_word = isinstance(value, str) and re.fullmatch(r"[^\s\"']+", value)
        return value if is_word else json.dumps(value, ensure_ascii=False)

    return one_line(" ".join(f"{key}={show(value)}" for key, value in arguments.items()))


def duration(ms: float) -> str:
    return f"{ms:.1f} ms" if ms < 10 else f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def parse_large(text: str | bytes) -> Any:
    """JSON, for a thread to parse. The hook lets other threads run meanwhile."""
    return json.loads(text, object_hook=lambda table: table)
