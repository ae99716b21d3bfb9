"""Shrinks an input to the smallest that still shows its fault."""

import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from tui_console.tools.tool import Json

ROUND_SIZES = (0, 1, 10, 100, 1_000, 1_000_000)
"""Tried first, since halving a huge number takes many calls."""


async def shrink(arguments: Json, still_fails: Callable[[Json], Awaitable[bool]], seconds: float) -> Json:
    """Take the first smaller input that fails, again and again, until none does or the time is up."""
    deadline = time.monotonic() + seconds
    tried: set[str] = set()
    candidates = smaller(arguments)
    while (candidate := next(candidates, None)) is not None and time.monotonic() < deadline:
        if repr(candidate) not in tried:
            tried.add(repr(candidate))
            if await still_fails(candidate):
                arguments = candidate
                candidates = smaller(arguments)
    return arguments


def smaller(value: Any) -> Iterator[Any]:
    """Yield values of the same type that are simpler, the boldest cuts first."""
    if isinstance(value, dict):
        yield from ({name: item for name, item in value.items() if name != gone} for gone in value)
        yield from (value | {name: item} for name in value for item in smaller(value[name]))
    elif isinstance(value, list | str):
        yield from (value[:length] for length in _below(len(value)))
        yield from (value[-length:] for length in _below(len(value)) if length)
        if len(value) <= 20:
            yield from (value[:at] + value[at + 1 :] for at in range(len(value)))  # type: ignore[operator]
        if isinstance(value, list):
            yield from (
                [*value[:at], item, *value[at + 1 :]] for at in range(len(value))[:20] for item in smaller(value[at])
            )
        elif value.strip("a"):
            yield "a" * len(value)
    elif value is True:
        yield False
    elif isinstance(value, int | float) and value:
        sign = 1 if value > 0 else -1
        yield from (sign * size for size in _below(int(abs(value))))
        if isinstance(value, float) and not value.is_integer():
            yield from (rounded for rounded in (int(value), round(value, 1)) if rounded != value)


def _below(size: int) -> Iterator[int]:
    """Yield smaller sizes in the order of a binary search for the least that fails."""
    yield from (round_size for round_size in ROUND_SIZES if round_size < size)
    gap = size // 2
    while gap:
        yield size - gap
        gap //= 2
