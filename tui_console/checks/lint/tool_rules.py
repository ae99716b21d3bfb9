"""The rules that read one tool's name, description and hints. Each is given a Definition."""

import re
from collections.abc import Iterator

from tui_console.checks.lint.rule import Definition, Problem, refused_by, rule
from tui_console.models.providers.rules import MAX_DESCRIPTION, MAX_NAME, estimate_tokens
from tui_console.ranking.words import split

COSTLY = 1000
"""In tokens."""
HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_CHANGING = {"create", "delete", "remove", "drop", "destroy", "purge", "kill", "update", "write", "insert", "send"}
_CHANGING |= {"erase", "wipe", "truncate", "overwrite", "rename", "upload", "revoke"}
_DESTROYING = {"delete", "drop", "destroy", "purge", "kill", "erase", "wipe"}
_FILLERS = {"a", "an", "the", "to", "of", "for", "this", "that", "tool", "function", "call", "use", "used", "it"}


@rule("tool-name", "error")
def name(tool: Definition) -> Iterator[Problem]:
    if tool.name:
        fix = f"Start it with a letter, and use up to {MAX_NAME} letters, digits and underscores."
        cause = f"Its name is rejected by {{}}. {fix}"
        yield from refused_by(tool.targets, lambda each: not re.fullmatch(each.tool_name, tool.name), cause)


@rule("missing-description", "error")
def missing_description(tool: Definition) -> Iterator[Problem]:
    if not tool.description:
        fix = "Add a docstring that says" if tool.is_plugin else "Give it one that says"
        yield Problem(f"Has no description. {fix} what it does and when to use it.")


@rule("vague-description", "warning")
def vague_description(tool: Definition) -> Iterator[Problem]:
    said = {word.removesuffix("s") for word in split(tool.description[:200]) if word not in _FILLERS}
    if tool.description and said <= {"todo", "tbd", *(word.removesuffix("s") for word in split(tool.name))}:
        yield Problem("Its description says no more than its name. Say what it gives back, and when to use it.")


@rule("long-description", "warning")
def long_description(tool: Definition) -> Iterator[Problem]:
    length = len(tool.description)
    cause = f"Its description is longer than the {MAX_DESCRIPTION:,} characters allowed by {{}}. Shorten it."
    yield from refused_by(tool.targets, lambda each: length > (each.max_description or length), cause, f"{length:,}")


@rule("costly", "warning")
def costly(tool: Definition) -> Iterator[Problem]:
    tokens = estimate_tokens({"name": tool.name, "description": tool.description, "parameters": tool.schema})
    if tokens > COSTLY:
        fix = "Shorten its descriptions, drop rare parameters, or move long lists of values into a tool of their own."
        yield Problem(f"Its definition adds over {COSTLY:,} tokens to every request. {fix}", f"about {tokens:,}")


@rule("missing-hints", "warning")
def missing_hints(tool: Definition) -> Iterator[Problem]:
    if not tool.is_plugin and not tool.annotations.keys() & {"readOnlyHint", "destructiveHint"}:
        fix = "Set `readOnlyHint` or `destructiveHint` in its `annotations`."
        yield Problem(f"Does not say whether it changes anything, so clients take it to be destructive. {fix}")
    spellings = {hint.lower().removesuffix("hint"): hint for hint in HINTS}
    for key in [*tool.annotations, *tool.data]:
        hint = spellings.get(key.lower().replace("_", "").removesuffix("hint"))
        if hint and hint not in tool.annotations:
            yield Problem(f"No client reads this key. Write `{hint}`, inside `annotations`.", key)


@rule("contradictory-hints", "warning")
def contradictory_hints(tool: Definition) -> Iterator[Problem]:
    is_read_only, is_destructive = (tool.annotations.get(hint) for hint in HINTS[:2])
    verb = next(iter(split(tool.name)), "")
    if is_read_only is True and is_destructive is True:
        yield Problem("Is marked both read-only and destructive, and clients run it unasked. Keep the true one.")
    elif is_read_only is True and verb in _CHANGING:
        yield Problem("Is marked read-only, so clients run it unasked, but its name says that it changes something.")
    elif is_read_only is not True and is_destructive is False and verb in _DESTROYING:
        yield Problem("Is marked as not destructive, so clients run it unasked, but its name says that it is.")
