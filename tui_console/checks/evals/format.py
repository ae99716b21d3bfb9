"""Reads and writes NAME.eval.toml."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from tui_console.base.errors import UserError
from tui_console.base.files import read_text, saving, write_atomic
from tui_console.checks.evals import SUFFIX
from tui_console.checks.scenarios.format.scenario import Pattern, Setup, Table, Text, Texts, read_file
from tui_console.checks.scenarios.format.writing import toml_table
from tui_console.config.tables.section import Section
from tui_console.tools.tool import Json

VERSION = 1


class Case(Section):
    say: Texts
    tool: Text | None = None
    """With none, no call is wanted."""
    arguments: Table = Field(default_factory=dict)
    arguments_match: dict[str, Pattern] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.say:
            raise ValueError("`say` has no sentence")
        if not self.tool and (self.arguments or self.arguments_match):
            raise ValueError("has arguments, but no `tool`")
        return self


class Eval(Setup):
    version: int = VERSION
    description: str = ""
    cases: list[Case] = Field(default_factory=list, alias="case")

    @classmethod
    def empty(cls, path: Path) -> "Eval":
        """Make an eval that is yet to be written there."""
        draft = cls()
        draft._path = path.absolute()
        return draft


def load(path: Path) -> Eval:
    """Read an eval. Raises UserError, with the file, the key and the cause."""
    return read_file(Eval, path, VERSION, ["case"])


def free_path(folder: Path, stem: str) -> Path:
    """Find the first of STEM.eval.toml, STEM-2.eval.toml and so on that does not exist."""
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := folder / f"{name}{SUFFIX}").exists())


def create(path: Path, top: Json, cases: Sequence[Json], comment: str = "") -> None:
    """Write a new eval. It replaces no file. Raises UserError."""
    parts = [comment + toml_table("", top), *(toml_table("case", case) for case in cases)]
    with saving(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write("\n".join(filter(None, parts)))


def add_case(path: Path, case: Json) -> None:
    """Append a case, and leave all else as it was typed. Raises UserError."""
    if any(case["say"] in known.say for known in load(path).cases):
        raise UserError(f"{path} has that sentence already.")
    text = read_text(path)
    if "[[" not in text:
        raise UserError(f"{path}: its cases are not in [[case]] tables of their own. Add this one by hand.")
    line_end = "\r\n" if "\r\n" in text else "\n"
    write_atomic(path, text.rstrip() + f"\n\n{toml_table('case', case)}".replace("\n", line_end))
