"""The format of NAME.scenario.toml."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PrivateAttr, model_validator

from tui_console.base.errors import UserError
from tui_console.base.files import read_toml
from tui_console.base.nesting import MAX_DEPTH, depth
from tui_console.base.text import one_line
from tui_console.config.tables.section import Section, parse, refuse_escapes
from tui_console.tools.tool import Json

VERSION = 2
RESULT_KEYS = ("result", "result_contains", "result_matches", "result_json", "result_images")
KINDS = ("say", "call", "resource", "prompt")
OF_ABSENCE = ("no tool named", "is switched off", "not on offer")
"""An expected error with these words tests that a tool is not there."""


def _as_json(value: Any) -> Any:
    """Turns TOML's dates and times into the text that a tool gets."""
    return json.loads(json.dumps(value, default=lambda moment: moment.isoformat()))


def _json_text(value: Any) -> Any:
    """Reads data from a table or, since TOML has no null, from a string that holds JSON."""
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
    invalid: bool = False
    """The tool's schema refuses the arguments, so nothing is sent."""
    may_refuse: bool = False
    """The tool's own refusal passes as well as a result, but a crash or a malformed result does not."""
    approve: bool = True

    @model_validator(mode="after")
    def _result_or_error(self) -> Self:
        if (self.error or self.invalid) and self.model_fields_set.intersection(RESULT_KEYS):
            raise ValueError("expects both an error and a result")
        return self

    @property
    def expects_absence(self) -> bool:
        return isinstance(self.error, str) and any(words in self.error for words in OF_ABSENCE)


class ExpectedCall(Outcome):
    tool: Text
    arguments: Table = Field(default_factory=dict)
    arguments_match: dict[str, Pattern] = Field(default_factory=dict)
    optional: bool = False


class Step(Outcome):
    say: Text | None = None
    say_from_env: Texts = Field(default_factory=list)
    """The variable for each mask in `say`."""
    calls: list[ExpectedCall] | None = None
    any_order: bool = False
    forbidden: Texts = Field(default_factory=list)
    answer: str | None = None
    answer_contains: Texts = Field(default_factory=list)
    answer_matches: Pattern | None = None
    role: Text | None = None

    call: Text | None = None
    resource: Text | None = None
    prompt: Text | None = None
    arguments: Table = Field(default_factory=dict)
    arguments_from_env: dict[str, Text] = Field(default_factory=dict)

    forms: list[Table] = Field(default_factory=list)
    restart: Texts = Field(default_factory=list)
    max_ms: PositiveFloat | None = None

    @model_validator(mode="after")
    def _has_one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError("a step needs either `say` or `call`, or `resource` or `prompt`")
        of_say = {"calls", "any_order", "forbidden", "answer", "answer_contains", "answer_matches", "role"}
        of_say.add("say_from_env")
        of_call = {"arguments", "arguments_from_env", *Outcome.model_fields}
        if misplaced := sorted(self.model_fields_set & (of_call if self.say else of_say)):
            home = "`call`, or inside `calls`" if self.say else "`say`"
            raise ValueError(f"`{misplaced[0]}` goes with {home}")
        return self

    @property
    def subject(self) -> str:
        """The tool, resource or prompt that it asks for; empty for `say`."""
        return self.call or self.resource or self.prompt or ""

    @property
    def is_sent_as_written(self) -> bool:
        """Whether it tests what the tool refuses, so that our own checks must not come first."""
        return bool(self.error or self.may_refuse) and not self.invalid

    @cached_property
    def expected(self) -> list[ExpectedCall] | None:
        """The calls that it lists; None where it leaves them open."""
        if self.say:
            return self.calls
        outcome = {key: getattr(self, key) for key in self.model_fields_set & Outcome.model_fields.keys()}
        return [ExpectedCall(tool=self.subject).model_copy(update=outcome)]

    def title(self, index: int) -> str:
        kind = next(kind for kind in KINDS if getattr(self, kind))
        return f"step {index + 1}, {kind} {repr(one_line(self.say, 80)) if self.say else self.subject}"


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
    arguments_from_env: dict[str, Text] = Field(default_factory=dict)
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
    _path: Path = PrivateAttr()

    @property
    def path(self) -> Path:
        """The file that it was read from."""
        return self._path


class Scenario(Setup):
    version: int = VERSION
    description: str = ""
    forbidden: Texts = Field(default_factory=list)
    timeout: PositiveFloat = 300
    canned: list[Canned] = Field(default_factory=list)
    steps: list[Step] = Field(default_factory=list, alias="step")
    recordings: list[Recording] = Field(default_factory=list, alias="recording")

    @cached_property
    def tools_run(self) -> set[str]:
        """The tools that its steps or its recordings call and that are not canned, by the names that it gives them."""
        names = {step.call for step in self.steps if step.call and not step.invalid and not step.expects_absence}
        names.update(call.tool for step in self.steps for call in step.calls or () if not call.optional)
        names.update(call.tool for each in self.recordings for reply in each.replies for call in reply.calls)
        canned = {canned.tool for canned in self.canned}
        return {name for name in names if canned.isdisjoint((name, name.partition(".")[2]))}


S = TypeVar("S", bound=Setup)


def read_file(kind: type[S], path: Path, version: int, tables: Sequence[str]) -> S:
    """Reads a file with these lists of tables, of which the first must be there. Raises UserError."""
    data = read_toml(path)
    try:
        if isinstance(data.get("version"), int) and data["version"] > version:
            raise UserError("written by a newer tuiconsole. Upgrade to run it.")
        if depth(data) > 2 * MAX_DEPTH:
            raise UserError(f"nested more than {2 * MAX_DEPTH} levels deep")
        for key in tables:
            if isinstance(data.get(key), dict):
                raise UserError(f"write [[{key}]], with two pairs of brackets")
        parsed = parse(kind, data)
        if not data.get(tables[0]):
            raise UserError(f"has no [[{tables[0]}]]")
    except UserError as error:
        raise UserError("\n".join(f"{path}: {line}" for line in str(error).splitlines())) from error
    parsed._path = path.absolute()
    return parsed


def load(path: Path) -> Scenario:
    """Reads a scenario. Raises UserError, with the file, the key and the cause."""
    scenario = read_file(Scenario, path, VERSION, ("step", "canned"))
    if scenario.version == 1:
        _migrate(scenario)
    return scenario


def _migrate(scenario: Scenario) -> None:
    """Marks as `invalid` each step that version 1 saved for a call which its schema had refused."""
    for step in scenario.steps:
        if step.call and isinstance(step.error, str) and step.error.startswith("Invalid arguments"):
            step.invalid = True


def load_all(paths: Sequence[Path]) -> list[Scenario]:
    """Reads scenarios. Raises UserError, with what is wrong in all of them."""
    scenarios, problems = [], []
    for path in paths:
        try:
            scenarios.append(load(path))
        except UserError as error:
            problems.append(str(error))
    if problems:
        raise UserError("\n".join(problems))
    return scenarios
