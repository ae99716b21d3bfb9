"""The format of NAME.scenario.toml."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PrivateAttr, model_validator

from tui_console.base.errors import UserError
from tui_console.base.files import read_toml
from tui_console.config.tables.section import Section, parse, refuse_escapes
from tui_console.tools.schema import MAX_DEPTH, depth
from tui_console.tools.tool import Json

VERSION = 1
RESULT_KEYS = ("result", "result_contains", "result_matches", "result_json", "result_images")


def _as_json(value: Any) -> Any:
    """TOML's dates and times become the text that a tool gets."""
    return json.loads(json.dumps(value, default=lambda moment: moment.isoformat()))


def _json_text(value: Any) -> Any:
    """TOML has no null, so data may also be given as a string that holds JSON."""
    try:
        return json.loads(value) if isinstance(value, str) else _as_json(value)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"should be a table, or a string that holds JSON ({error})") from error


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    if "\b" in text:
        raise ValueError(r"in double quotes, \b is a backspace. Put the pattern in single quotes.")
    return text


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text


def _error(value: Any) -> Any:
    if not isinstance(value, bool | str) or value == "":
        raise ValueError("should be true, or a part of the message")
    return value


Table = Annotated[Json, BeforeValidator(_json_text)]
Value = Annotated[Any, BeforeValidator(_as_json)]
Pattern = Annotated[str, AfterValidator(_pattern)]
Text = Annotated[str, AfterValidator(_filled)]
PathText = Annotated[Text, AfterValidator(refuse_escapes)]
_ONE_OR_MANY = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Texts = Annotated[list[Text], _ONE_OR_MANY]
PathTexts = Annotated[list[PathText], _ONE_OR_MANY]


class Outcome(Section):
    """How a call should end."""

    result: Value = None
    result_contains: Texts = Field(default_factory=list)
    result_matches: Pattern | None = None
    result_json: Annotated[Any, BeforeValidator(_json_text)] = None
    result_images: Texts | None = None
    """The MIME type of each."""
    error: Annotated[bool | str, BeforeValidator(_error)] = False
    approve: bool = True

    @model_validator(mode="after")
    def _result_or_error(self) -> Self:
        if self.error and self.model_fields_set.intersection(RESULT_KEYS):
            raise ValueError("expects both an error and a result")
        return self


class ExpectedCall(Outcome):
    tool: Text
    arguments: Table = Field(default_factory=dict)
    arguments_match: dict[str, Pattern] = Field(default_factory=dict)
    optional: bool = False


class Step(Outcome):
    say: Text | None = None
    calls: list[ExpectedCall] | None = None
    any_order: bool = False
    forbidden: Texts = Field(default_factory=list)
    answer: str | None = None
    answer_contains: Texts = Field(default_factory=list)
    answer_matches: Pattern | None = None
    role: Text | None = None

    call: Text | None = None
    arguments: Table = Field(default_factory=dict)
    arguments_from_env: dict[str, Text] = Field(default_factory=dict)

    forms: list[Table] = Field(default_factory=list)
    restart: Texts = Field(default_factory=list)

    @model_validator(mode="after")
    def _say_or_call(self) -> Self:
        if (self.say is None) == (self.call is None):
            raise ValueError("a step needs either `say` or `call`")
        of_say = {"calls", "any_order", "forbidden", "answer", "answer_contains", "answer_matches", "role"}
        of_call = {"arguments", "arguments_from_env", *Outcome.model_fields}
        for key in sorted(self.model_fields_set & (of_say if self.call else of_call)):
            raise ValueError(
                f"`{key}` goes with `say`" if self.call else f"`{key}` goes with `call`, or inside `calls`"
            )
        return self

    @cached_property
    def expected(self) -> list[ExpectedCall] | None:
        """The calls that it lists; None where it leaves them open."""
        if self.call is None:
            return self.calls
        outcome = {key: getattr(self, key) for key in self.model_fields_set & Outcome.model_fields.keys()}
        return [ExpectedCall(tool=self.call).model_copy(update=outcome)]


class Canned(Section):
    """What a tool gives back without running."""

    tool: Text
    arguments: Table = Field(default_factory=dict)
    result: Value = None
    error: Text | None = None

    @model_validator(mode="after")
    def _result_or_error(self) -> Self:
        if (self.result is None) == (self.error is None):
            raise ValueError("needs either `result` or `error`")
        return self


class RecordedCall(Section):
    tool: str
    arguments: Table = Field(default_factory=dict)
    problem: str | None = None
    guess: bool = False
    """The built-in model was not sure of it, so it runs only if the step lists it."""


class RecordedReply(Section):
    text: str = ""
    calls: list[RecordedCall] = Field(default_factory=list)


class NestedReply(Section):
    """What the model answered a tool."""

    prompt: str
    """A digest."""
    text: str
    cut_off: bool = False


class Recording(Section):
    """What the model said in one step."""

    say: str | None = None
    call: str | None = None
    """The tool, and a digest of the arguments."""
    model: str
    resumed: bool = False
    """It comes from a saved chat, which keeps neither what was offered nor nested replies."""
    replies: list[RecordedReply] = Field(default_factory=list)
    nested: list[NestedReply] = Field(default_factory=list)
    offered: dict[str, str] | None = None
    """Digests of the system message and the tools; left out where they are those of the recording before."""


class Setup(Section):
    """What a console starts with."""

    folder: PathText | None = None
    config: PathText | None = None
    plugins: PathTexts = Field(default_factory=list)
    mcp: PathTexts = Field(default_factory=list)
    only: Texts = Field(default_factory=list)
    role: Text | None = None


class Scenario(Setup):
    version: int = VERSION
    description: str = ""
    forbidden: Texts = Field(default_factory=list)
    timeout: PositiveFloat = 300
    canned: list[Canned] = Field(default_factory=list)
    steps: list[Step] = Field(default_factory=list, alias="step")
    recordings: list[Recording] = Field(default_factory=list, alias="recording")
    _path: Path = PrivateAttr()

    @property
    def path(self) -> Path:
        return self._path


def load(path: Path) -> Scenario:
    """Raises UserError, with the file, the key and the cause."""
    data = read_toml(path)
    try:
        if isinstance(data.get("version"), int) and data["version"] > VERSION:
            raise UserError("written by a newer tuiconsole. Upgrade to run it.")
        if depth(data) > 2 * MAX_DEPTH:
            raise UserError(f"nested more than {2 * MAX_DEPTH} levels deep")
        for key in ("step", "canned"):
            if isinstance(data.get(key), dict):
                raise UserError(f"write [[{key}]], with two pairs of brackets")
        scenario = parse(Scenario, data)
        if not scenario.steps:
            raise UserError("has no [[step]]")
    except UserError as error:
        raise UserError("\n".join(f"{path}: {line}" for line in str(error).splitlines())) from error
    scenario._path = path.absolute()
    return scenario


def load_all(paths: Sequence[Path]) -> list[Scenario]:
    """Raises UserError, with what is wrong in all of them."""
    scenarios, problems = [], []
    for path in paths:
        try:
            scenarios.append(load(path))
        except UserError as error:
            problems.append(str(error))
    if problems:
        raise UserError("\n".join(problems))
    return scenarios
