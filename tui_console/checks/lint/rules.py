"""Finds what makes tools fail with models."""

import asyncio
import re
from collections.abc import Iterator, Sequence

from tui_console.base.text import one_line
from tui_console.checks.findings import ALL_TOOLS, Severity
from tui_console.checks.findings import Finding as Finding
from tui_console.checks.lint import schema_rules
from tui_console.checks.lint.schema_rules import Validity, providers
from tui_console.console.console import Console
from tui_console.models.providers import rules
from tui_console.tools.schema import properties
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Tool

COSTLY_TOOL = 1000
COSTLY_TOTAL = 20_000
"""In tokens."""
MAX_EMBEDDED = 200
"""Embedding more tools than this would take seconds."""

SEVERITIES: dict[str, Severity] = {
    "missing-description": "error",
    "long-description": "error",
    "tool-name": "error",
    "invalid-schema": "error",
    "root-schema": "error",
    "parameter-name": "error",
    "array-items": "error",
    "too-many-tools": "error",
    "parameter-description": "warning",
    "keyword": "warning",
    "costly": "warning",
    "confusable": "warning",
}


async def lint(console: Console) -> list[Finding]:
    """The findings for the tools that the role offers, by tool, errors first."""
    tools, sources = console.offered, console.toolbox.sources
    plugins = {name for name, source in sources.items() if source.kind == "plugin"}
    bundled = {name for name, source in sources.items() if source.bundled}
    found = await asyncio.to_thread(lambda: list(_check(tools, plugins)))
    for source in sources.values():
        if source.state == "ready" and (console.role.tools is None or source.name in console.role.tools):
            found += _misdeclared(source)
    by_meaning = len(tools) <= MAX_EMBEDDED
    alike = await (console.models.ranker.confusable(tools) if by_meaning else asyncio.to_thread(_alike_in_words, tools))
    for one, other, _ in alike:
        one, other = (other, one) if one.source in bundled else (one, other)
        fix = "Say in each description when to use it and not the other, or rename or merge them."
        found.append((one.id, "confusable", f"Reads so much like {other.id} that models will mix them up. {fix}"))
    findings = [Finding(tool, rule, SEVERITIES[rule], one_line(message, 1000)) for tool, rule, message in found]
    return sorted(findings, key=lambda finding: (finding.tool, finding.severity))


def _misdeclared(source: ToolSource) -> Iterator[tuple[str, str, str]]:
    for name, fault in source.misdeclared.items():
        message = f"Its definition breaks the protocol: {fault}. Correct that, or clients may refuse the whole list."
        yield f"{source.name}.{name}", "invalid-schema", message


def _alike_in_words(tools: Sequence[Tool]) -> list[tuple[Tool, Tool, float]]:
    from tui_console.ranking.confusion import confusable

    return confusable(tools, None, 0.0)


def _check(tools: Sequence[Tool], plugins: set[str]) -> Iterator[tuple[str, str, str]]:
    validity, total = Validity(), 0
    for tool in tools:
        tokens, is_plugin = rules.tool_tokens(tool), tool.source in plugins
        total += tokens
        found = [*_name(tool), *_descriptions(tool, is_plugin), *schema_rules.check(tool.schema, is_plugin, validity)]
        if tokens > COSTLY_TOOL:
            fix = (
                "Shorten its descriptions, drop rare parameters, or move long lists of values into a tool of their own."
            )
            found.append(("costly", f"Its definition adds about {tokens:,} tokens to every request. {fix}"))
        yield from ((tool.id, rule, message) for rule, message in found)
    fix = "Offer fewer at a time with a role, or switch some off."
    passed = {each.max_tools for each in rules.ALL if each.max_tools and len(tools) > each.max_tools}
    if passed:
        limits = ", and ".join(map(_tool_limit, sorted(passed)))
        yield ALL_TOOLS, "too-many-tools", f"{len(tools)} tools are more than {limits}. {fix}"
    if total > COSTLY_TOTAL:
        yield ALL_TOOLS, "costly", f"Together the definitions add about {total:,} tokens to every request. {fix}"


def _tool_limit(limit: int) -> str:
    return f"the {limit} allowed by {providers(lambda each: each.rejects and each.max_tools == limit)}"


def _name(tool: Tool) -> Iterator[tuple[str, str]]:
    if refusing := providers(lambda each: not re.fullmatch(each.tool_name, tool.name)):
        fix = f"Start it with a letter, and use up to {rules.MAX_NAME} letters, digits and underscores."
        yield "tool-name", f"Its name is rejected by {refusing}. {fix}"


def _descriptions(tool: Tool, is_plugin: bool) -> Iterator[tuple[str, str]]:
    length = len(tool.description.strip())
    if not length:
        fix = "Add a docstring that says" if is_plugin else "Give it one that says"
        yield "missing-description", f"Has no description. {fix} what it does and when to use it."
    if refusing := providers(lambda each: length > (each.max_description or length)):
        limit = f"more than the {rules.MAX_DESCRIPTION:,} allowed by {refusing}"
        yield "long-description", f"Its description has {length:,} characters, {limit}. Shorten it."
    fields = properties(tool.schema, tool.schema)
    if bare := [name for name, field in fields.items() if not str(field.get("description") or "").strip()]:
        fix = "Describe each under `Args:` in the docstring." if is_plugin else "Give each a `description`."
        yield "parameter-description", f"No description for {one_line(', '.join(bare))}. {fix}"
