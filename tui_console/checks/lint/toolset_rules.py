"""The rules that read all tools together. Each is given a Toolset."""

from collections.abc import Iterator

from tui_console.checks.lint.rule import Problem, Toolset, refused_by, rule
from tui_console.models.providers.rules import tool_tokens

COSTLY = 20_000
"""In tokens."""
FEWER = "Offer fewer at a time with a role, or switch some off."


@rule("too-many-tools", "error")
def too_many_tools(toolset: Toolset) -> Iterator[Problem]:
    number = len(toolset.tools)
    cause = f"{number:,} tools are more than one request may hold with {{}}. {FEWER}"
    yield from refused_by(toolset.targets, lambda each: each.rejects and number > (each.max_tools or number), cause)


@rule("costly", "warning")
def costly(toolset: Toolset) -> Iterator[Problem]:
    total = sum(map(tool_tokens, toolset.tools))
    cost = f"Together the definitions add about {total:,} tokens to every request"
    if toolset.max_tokens and total > toolset.max_tokens:
        yield Problem(f"{cost}, and `max_tokens` is {toolset.max_tokens:,}. {FEWER}", severity="error")
    elif not toolset.max_tokens and total > COSTLY:
        yield Problem(f"{cost}. {FEWER}")


@rule("confusable", "warning")
def confusable(toolset: Toolset) -> Iterator[Problem]:
    cause = "Reads so much like another tool that models will mix them up."
    fix = "Say in each description when to use it and not the other, or rename or merge them."
    for one, other, _ in toolset.alike:
        yield Problem(f"{cause} {fix}", f"like {other.id}", one.id)
