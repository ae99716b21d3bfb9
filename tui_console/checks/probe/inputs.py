"""Makes a tool's inputs from its schema: ordinary ones, then edge values one place at a time, then random ones."""

import json
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

import hypothesis
from hypothesis import strategies
from hypothesis.configuration import set_hypothesis_home_dir

from tui_console.base import paths
from tui_console.checks.probe.shapes import FORMATS, MAX_LENGTH, NUMBERS, Shape, ordinary, shape_of
from tui_console.tools import schema as schemas
from tui_console.tools.tool import Json

RANDOM_SHARE = 0.2
"""At least this much of a tool's inputs is drawn at random."""
DRAWING_SECONDS = 5.0
AWKWARD_TEXT = 'It\'s "so" (*[ 50% {0} \\ a/b, é 日本語 🙂\n' * 8
"""Several edges in one, for a tool with so many parameters that each gets few values. Shrinking finds the culprit."""
EDGES: dict[str, list[Any]] = {
    "string": [
        *("", AWKWARD_TEXT, " ", "a b", "0", "é ü 日本語 🙂", 'it\'s "so"', "-1", "(*[", "one\ntwo"),
        *("a" * MAX_LENGTH, "%s {0} \\", "1.5", "A", "a,b", "a/b", "null", "2024-02-30", "\0"),
    ],
    "integer": [0, -1, 2, 100, 1_000, -100, 100_000, 2**63],
    "number": [0, -1, 0.5, 100, -0.5, 100_000, 1e-9, 1e308, -1e308],
    "boolean": [False, True],
    "null": [None],
}
"""The likeliest to show a bug come first, since a tool with many parameters does not get them all."""
WRONG_TYPES = ["text", 2.5, None, [[]], {"key": {}}]
"""No lenient validator takes any of these for another type, as it would take "1" for 1."""
_END = object()


class Input(NamedTuple):
    arguments: Json
    problems: list[str]
    """What keeps the arguments from fitting the schema; nothing for a valid input."""


def make_inputs(schema: Json, count: int, seed: int, with_invalid: bool, start: Json | None = None) -> list[Input]:
    """Make up to `count` different inputs, around a `start` that works. The same seed gives the same ones."""
    shape = shape_of({"type": "object"} | schema, schema)
    base = ordinary(shape) if start is None else start
    if schemas.problems(base, schema):
        valid = (value for value in _draw(shape, 10, seed) if not schemas.problems(value, schema))
        base = next((_mended(base, value, schema) for value in valid), base)
    made: dict[str, Input] = {}

    def add(candidates: Iterable[Any], limit: float) -> None:
        for arguments in candidates:
            key = json.dumps(arguments, sort_keys=True)
            if len(made) < count and isinstance(arguments, dict) and key not in made:
                problems = schemas.problems(arguments, schema)
                if with_invalid or not problems:
                    made[key] = Input(arguments, problems)
            if len(made) >= limit:
                return

    edges: Iterator[Any] = chain([base, ordinary(shape, is_full=True)], _variations(shape, base))
    edges = islice(edges, 10 * count)
    add(edges, count * (1 - RANDOM_SHARE))
    add(_draw(shape, (count - len(made)) * 5 // 4 + 2, seed), count)
    add(edges, count)
    return list(made.values())


def _mended(base: Any, valid: Json, schema: Json) -> Any:
    """Keep of an ordinary input what fits, and take the rest from a valid one, as where a text has a pattern."""
    for name, value in base.items() if isinstance(base, dict) else ():
        if not schemas.problems(valid | {name: value}, schema):
            valid = valid | {name: value}
    return valid


def _draw(shape: Shape, count: int, seed: int) -> list[Json]:
    """Let Hypothesis draw values. A schema that it cannot satisfy gives fewer, or none."""
    set_hypothesis_home_dir(paths.user_cache() / "hypothesis")
    drawn: list[Json] = []
    deadline = time.monotonic() + DRAWING_SECONDS
    settings = hypothesis.settings(
        max_examples=count,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        verbosity=hypothesis.Verbosity.quiet,
        suppress_health_check=list(hypothesis.HealthCheck),
    )

    def keep(value: Any) -> None:
        drawn.append(value)
        if time.monotonic() > deadline:
            raise TimeoutError

    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        hypothesis.seed(seed)(settings(hypothesis.given(_strategy(shape))(keep)))()
    return drawn


def _strategy(shape: Shape) -> strategies.SearchStrategy[Any]:
    """Leave only the plain values to hypothesis-jsonschema, which is slow on objects and fills them with other keys."""
    from hypothesis_jsonschema import from_schema

    options: list[strategies.SearchStrategy[Any]] = []
    for branch in shape:
        if "properties" in branch:
            optional = {name: _strategy(field) for name, field in branch["properties"].items()}
            required = {name: optional.pop(name) for name in branch["required"]}
            options.append(strategies.fixed_dictionaries(required, optional=optional))
        elif "items" in branch:
            least = int(branch.get("minItems", 0))
            most = least + 3 if branch["items"] else 0
            options.append(strategies.lists(_strategy(branch["items"]), min_size=least, max_size=most))
        elif branch.get("format") == "uuid":
            options.append(strategies.uuids().map(str))
        elif branch.get("format") in ("uri", "hostname", "email"):  # a random one could be somebody's
            options.append(strategies.sampled_from(FORMATS[branch["format"]]))
        else:
            options.append(from_schema(branch))
    return strategies.one_of(options)


def _variations(shape: Shape, value: Any) -> Iterator[Any]:
    """Yield values that differ from an ordinary one in one place. Some fit the shape, and some just miss it."""
    near = _in_turns(_near(branch, value) for branch in shape)
    yield from islice(near, 4)
    yield from _in_turns([near, WRONG_TYPES])


def _near(branch: Json, value: Any) -> Iterator[Any]:
    if "enum" in branch:
        yield from _in_turns([branch["enum"], ["not listed"]])
        return
    for key in NUMBERS[:-1]:
        if key in branch:
            step = -1 if "inimum" in key else 1
            yield from (branch[key], branch[key] - step if key.startswith("exclusive") else branch[key] + step)
    if branch["type"] == "object":
        value = value if isinstance(value, dict) and value.keys() >= {*branch["required"]} else ordinary([branch])
        if isinstance(value, dict):
            yield value
            without = ({name: item for name, item in value.items() if name != gone} for gone in value)
            yield from _in_turns([*(_at_key(value, *field) for field in branch["properties"].items()), without])
    elif branch["type"] == "array" and branch["items"]:
        item = ordinary(branch["items"])
        yield from ([item] * length for length in (0, 1, 2, *_lengths(branch, "Items"), 100))
        yield from ([changed] for changed in _variations(branch["items"], item))
    else:
        yield from FORMATS.get(branch.get("format", ""), ())
        yield from ("a" * length for length in _lengths(branch, "Length"))
        yield from EDGES.get(branch["type"], ())


def _at_key(table: Json, name: str, shape: Shape) -> Iterator[Json]:
    value = table.get(name, ordinary(shape))
    return (table | {name: changed} for changed in chain([value], _variations(shape, value)))


def _lengths(branch: Json, noun: str) -> list[int]:
    """List the shortest and longest length that are allowed, and those just past them."""
    limits = [(branch.get(f"min{noun}"), -1), (branch.get(f"max{noun}"), 1)]
    lengths = [int(limit) + past for limit, step in limits if limit is not None for past in (0, step)]
    return [length for length in lengths if 0 <= length <= MAX_LENGTH]


def _in_turns(sequences: Iterable[Iterable[Any]]) -> Iterator[Any]:
    """Yield the first of each sequence, then the second of each, and so on."""
    return (value for row in zip_longest(*sequences, fillvalue=_END) for value in row if value is not _END)
