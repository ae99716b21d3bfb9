"""What would make a step pass or fail for the wrong reason: a source that is down, or a name that is mistyped."""

from tui_console.base.errors import suggestion
from tui_console.checks.scenarios.format.scenario import Scenario, Step
from tui_console.checks.scenarios.running.verdict import Fault
from tui_console.console.console import Console
from tui_console.tools.source import ToolSource
from tui_console.tools.toolbox import Toolbox, UnknownToolError
from tui_console.tools.typed import unknown_key


def preflight(console: Console, scenario: Scenario, step: Step) -> Fault | None:
    toolbox = console.toolbox
    down = [source for source in toolbox.sources.values() if source.failure and source.state != "ready"]
    # A model that invents a tool, or a call that tests for a tool's absence, names one that does not exist.
    # It must not be absent because its source is down: that error could be taken for the one that is expected.
    needed = [
        one.tool
        for one in step.expected or ()
        if not (isinstance(one.error, str) or (one.error and one.optional))
        or (not one.optional and any(_could_have(source, one.tool, toolbox) for source in down))
    ]
    if problem := next(filter(None, (_missing(toolbox, name) for name in needed)), None):
        return Fault("setup", "\n\n".join([*console.check_names(), problem, *map(explain_failure, down)]))
    if step.call in needed and (problem := unknown_key(step.arguments, toolbox.find(step.call or "").schema)):
        return Fault("setup", problem)
    if lacking := [source for source in down if step.say and _would_be_offered(source, console)]:
        advice = "The model would be offered fewer tools than it should. `only` names the sources to start."
        return Fault("setup", "\n\n".join([*map(explain_failure, lacking), advice]))
    problems = console.check_names()
    known = {name for source in toolbox.sources.values() for tool in source.tools for name in (tool.id, tool.name)}
    guards = [("canned", canned.tool, known) for canned in scenario.canned]
    guards += [("forbidden", name, known | toolbox.sources.keys()) for name in (*scenario.forbidden, *step.forbidden)]
    problems += [
        f"{key}: there is no tool named {name!r}.{suggestion(name, names)}"
        for key, name, names in guards
        if name not in names
    ]
    return Fault("setup", "\n\n".join([*problems, *map(explain_failure, down)])) if problems else None


def _missing(toolbox: Toolbox, name: str) -> str | None:
    try:
        toolbox.find(name)
    except UnknownToolError as error:
        return str(error)
    return None


def _could_have(source: ToolSource, name: str, toolbox: Toolbox) -> bool:
    owner = name.partition(".")[0]
    return owner == source.name or owner not in toolbox.sources


def _would_be_offered(source: ToolSource, console: Console) -> bool:
    names = console.role.tools
    return names is None or any(name.partition(".")[0] == source.name for name in names)


def explain_failure(source: ToolSource) -> str:
    assert source.failure
    return f"{source.name} did not start: {source.failure}\n{source.failure.detail}".rstrip()
