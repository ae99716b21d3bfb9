"""Finds what would make a step pass or fail for the wrong reason: a source that is down, or a name that is mistyped."""

from collections import Counter
from collections.abc import Iterable, Sequence

from tui_console.base.errors import suggestion
from tui_console.checks.scenarios.format.scenario import ExpectedCall, Scenario, Step
from tui_console.checks.scenarios.running.verdict import StepFault
from tui_console.console.console import Console
from tui_console.tools.source import ToolSource
from tui_console.tools.toolbox import Toolbox, UnknownToolError
from tui_console.tools.typed import unknown_key


def preflight(console: Console, scenario: Scenario, step: Step) -> StepFault | None:
    toolbox = console.toolbox
    down = [source for source in toolbox.sources.values() if source.failure and source.state != "ready"]
    expected = step.expected if step.say or step.call else None
    needed = [one.tool for one in expected or () if _must_exist(one, down, toolbox)]
    if problem := next(filter(None, (_missing(toolbox, name) for name in needed)), None):
        return StepFault("setup", "\n\n".join([*console.check_names(), problem, *map(explain_failure, down)]))
    may_be_a_typo = step.call in needed and not (isinstance(step.error, str) or step.invalid or step.may_refuse)
    if may_be_a_typo and (problem := unknown_key(step.arguments, toolbox.find(step.call or "").schema)):
        return StepFault("setup", problem)
    if lacking := [source for source in down if step.say and _would_be_offered(source, console)]:
        advice = "The model would be offered fewer tools than it should. `only` names the sources to start."
        return StepFault("setup", "\n\n".join([*map(explain_failure, lacking), advice]))
    problems = console.check_names()
    problems += _mistyped("canned", [canned.tool for canned in scenario.canned], toolbox, ())
    problems += _mistyped("forbidden", [*scenario.forbidden, *step.forbidden], toolbox, toolbox.sources)
    return StepFault("setup", "\n\n".join([*problems, *map(explain_failure, down)])) if problems else None


def is_harmless(console: Console, scenario: Scenario) -> bool:
    """Tells whether each sentence has a recording, and each tool that would run is marked read-only."""
    said = Counter[str | None](step.say for step in scenario.steps if step.say)
    if said - Counter(recording.say for recording in scenario.recordings):
        return False
    sources = console.toolbox.sources.values()
    tools = (tool for source in sources for tool in source.tools if not tool.is_read_only)
    return all(scenario.tools_run.isdisjoint((tool.id, tool.name)) for tool in tools)


def _mistyped(key: str, names: Sequence[str], toolbox: Toolbox, others: Iterable[str]) -> list[str]:
    if not names:
        return []
    known = {name for source in toolbox.sources.values() for tool in source.tools for name in (tool.id, tool.name)}
    known.update(others)
    return [f"{key}: there is no tool named {name!r}.{suggestion(name, known)}" for name in names if name not in known]


def _missing(toolbox: Toolbox, name: str) -> str | None:
    try:
        toolbox.find(name)
    except UnknownToolError as error:
        return str(error)
    return None


def _must_exist(call: ExpectedCall, down: Sequence[ToolSource], toolbox: Toolbox) -> bool:
    """A model may invent a tool, and a step may test that one is absent. A source that is down must not pass that."""
    if call.optional:
        return not call.error
    owner = call.tool.partition(".")[0]
    could_be_down = any(owner == source.name or owner not in toolbox.sources for source in down)
    return could_be_down or not call.expects_absence


def _would_be_offered(source: ToolSource, console: Console) -> bool:
    names = console.role.tools
    return names is None or any(name.partition(".")[0] == source.name for name in names)


def explain_failure(source: ToolSource) -> str:
    assert source.failure
    return f"{source.name} did not start: {source.failure}\n{source.failure.detail}".rstrip()
