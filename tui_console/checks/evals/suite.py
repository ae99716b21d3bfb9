"""An eval made ready to ask: what a chat with its sources would send, and its cases with their tools found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tui_console.base.errors import UserError, suggestion
from tui_console.chat import roles
from tui_console.checks.evals.format import Case, Eval
from tui_console.checks.scenarios.format.scenario import ExpectedCall
from tui_console.checks.scenarios.running.consoles import Consoles, StuckError
from tui_console.checks.scenarios.running.matching import is_named
from tui_console.checks.scenarios.running.options import RunOptions
from tui_console.config.options import Options
from tui_console.console.console import Console
from tui_console.secrets.masking import Secrets
from tui_console.tools import schema
from tui_console.tools.tool import Tool


class SourceError(Exception):
    """A source that an eval needs did not start."""


@dataclass(frozen=True)
class Sentence:
    say: str
    expected: ExpectedCall | None
    """With the tool's id; None where no call is wanted."""

    @property
    def due(self) -> str | None:
        return self.expected.tool if self.expected else None


@dataclass(frozen=True)
class Suite:
    eval: Eval
    options: Options
    system: str
    tools: Sequence[Tool]
    sentences: Sequence[Sentence]
    role_model: str | None
    secrets: Secrets = field(repr=False)
    code: Mapping[str, Sequence[Path]]
    """The files and folders that each source is made of."""

    def with_descriptions(self, new: Mapping[str, str]) -> "Suite":
        return replace(
            self, tools=[replace(tool, description=new.get(tool.id, tool.description)) for tool in self.tools]
        )


async def prepare(loaded: Eval, given: Options, consoles: Consoles) -> Suite:
    """Start an eval's sources, to read their tools. Raises UserError and SourceError."""
    options = RunOptions(given).options_for(loaded, loaded.path)
    try:
        async with consoles.fresh(options) as lent:
            return suite_of(lent.console, loaded, given.role)
    except StuckError as error:
        raise SourceError(f"{loaded.path}: {error}") from error


def suite_of(console: Console, loaded: Eval, role: str | None) -> Suite:
    """Prepare an eval with a console's sources, and switch the console's role. Raises UserError and SourceError."""
    options, toolbox = console.config.options, console.toolbox
    try:
        console.switch_role(loaded.role or role or (roles.DEFAULT_ROLE if options.only else "mine"))
        if wrong := console.check_names():
            raise UserError("\n".join(wrong))
        if failed := [source for source in toolbox.sources.values() if _is_missed(source.name, console)]:
            raise SourceError("\n".join(f"{loaded.path}: {each.name} did not start: {each.failure}" for each in failed))
        tools = console.offered
        if not tools:
            raise UserError('no tool is on offer. Name your `plugins` or `mcp`, or set role = "default" for all tools.')
        sentences = _sentences(loaded.cases, tools)
    except UserError as error:
        raise UserError("\n".join(f"{loaded.path}: {line}" for line in str(error).splitlines())) from error
    for sentence in sentences:
        console.config.secrets.learn_said(sentence.say)
        if sentence.expected:
            toolbox.mask_arguments(sentence.expected.tool, sentence.expected.arguments, by_model=True)
    services = console.sources.services.values()
    code = {source.name: list(service.watched()) for service in services for source in service.sources}
    system = roles.system_message(console.role, toolbox, tools)
    return Suite(loaded, options, system, tools, sentences, console.role.model, console.config.secrets, code)


def _is_missed(name: str, console: Console) -> bool:
    """Tell whether a source failed whose tools would be on offer. Without them, the choice would be an easier one."""
    source, names = console.toolbox.sources[name], console.role.tools
    if source.state in ("ready", "off") or (source.bundled and console.role is roles.MINE):
        return False
    return names is None or any(each.partition(".")[0] == name for each in names)


def _sentences(cases: Sequence[Case], tools: Sequence[Tool]) -> list[Sentence]:
    sentences: list[Sentence] = []
    problems = []
    due: dict[str, str | None] = {}
    for number, case in enumerate(cases, 1):
        try:
            expected = _expected(case, case.tool, tools) if case.tool else None
        except UserError as error:
            problems.append(f"case {number}: {error}")
            continue
        for sentence in (Sentence(say, expected) for say in case.say):
            if due.setdefault(sentence.say, sentence.due) != sentence.due:
                problems.append(f"case {number}: an earlier case wants something else for {sentence.say!r}.")
            sentences.append(sentence)
    if problems:
        raise UserError("\n".join(problems))
    return sentences


def _expected(case: Case, name: str, tools: Sequence[Tool]) -> ExpectedCall:
    named = [tool for tool in tools if tool.id == name] or [tool for tool in tools if is_named(tool.id, name)]
    if not named:
        raise UserError(f"no tool {name!r} is on offer.{suggestion(name, [tool.id for tool in tools])}")
    if len(named) > 1:
        raise UserError(f"{name!r} may be {' or '.join(tool.id for tool in named)}. Give its source too.")
    [tool] = named
    known = schema.properties(tool.schema, tool.schema)
    for argument in (*case.arguments, *case.arguments_match):
        if known and argument not in known and not tool.schema.get("additionalProperties"):
            raise UserError(f"{tool.id} has no parameter {argument!r}.{suggestion(argument, known)}")
    whole = {name: value for name, value in case.arguments.items() if not isinstance(value, dict | list)}
    fields = {key: value for key, value in tool.schema.items() if key in ("properties", "$defs", "definitions")}
    if wrong := schema.problems(whole, fields):
        raise UserError(f"{tool.id} would refuse these arguments: {'; '.join(wrong)}")
    return ExpectedCall(tool=tool.id, arguments=case.arguments, arguments_match=case.arguments_match)
