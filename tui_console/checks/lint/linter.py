"""Applies the rules to the user's sources."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

from tui_console.base.errors import UserError, suggestion
from tui_console.base.text import letters, one_line
from tui_console.checks.findings import ALL_TOOLS, Finding, first_few
from tui_console.checks.lint import (
    hidden_text_rules,
    schema_rules,
    source_rules,
    tool_rules,
    toolset_rules,
    validity_rules,
)
from tui_console.checks.lint.rule import Definition, Problem, Provider, Rule, SourceListing, Toolset, rules_in
from tui_console.checks.sources import NOTHING_OWN, checked_sources, checked_tools
from tui_console.console.console import Console
from tui_console.models.providers.rules import ALL as ALL_PROVIDERS
from tui_console.servers.errors import ServerError
from tui_console.servers.server import Server
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Json, Tool

TOOL_RULES = rules_in(validity_rules, tool_rules, hidden_text_rules, schema_rules)
SOURCE_RULES = rules_in(source_rules, hidden_text_rules)
TOOLSET_RULES = rules_in(toolset_rules)
RULE_NAMES = sorted({each.name for each in (*TOOL_RULES, *SOURCE_RULES, *TOOLSET_RULES)})
MAX_PLACES = 5
MAX_EMBEDDED = 200
"""Embedding more tools than this would take seconds."""
PAGE_WAIT = 10.0
"""For how many seconds a linked page is waited for."""


async def lint(console: Console, ignore: Sequence[str] = ()) -> list[Finding]:
    """Gives the findings for the user's sources, by tool, errors first. Raises UserError, also if there are none."""
    settings, sources = console.config.lint, checked_sources(console)
    ignored, targets = _ignored([*settings.ignore, *ignore]), _targets(settings.targets)
    if not sources:
        raise UserError(f"There is nothing to check. {NOTHING_OWN}")
    checked = checked_tools(console)
    left_out = {tool.id for source in sources for tool in source.tools} - {tool.id for tool in checked}
    findings = []
    for source in sources:
        listing = await _listing(source)
        findings += await asyncio.to_thread(_check_source, source, listing, targets)
    offered = [tool for tool in checked if tool.is_for_models]
    alike = [] if ("confusable", "") in ignored else await _alike(console, offered)
    toolset = Toolset(offered, alike, targets, settings.max_tokens)
    findings += await asyncio.to_thread(lambda: list(_apply(TOOLSET_RULES, toolset, ALL_TOOLS)))
    kept = [
        finding
        for finding in findings
        if finding.tool not in left_out
        and not any((finding.rule, name) in ignored for name in ("", finding.tool, *finding.tool.split(".", 1)))
    ]
    return sorted(kept, key=lambda finding: (finding.tool, finding.severity))


def check_definitions(source: str, tools: Sequence[Any], revision: str = "") -> list[Finding]:
    """Gives the findings for the entries of a server's tools/list, as it sent them."""
    return _check(SourceListing(source, {"tools": tools}), False, revision, ALL_PROVIDERS)


def _check_source(source: ToolSource, listing: SourceListing, targets: Sequence[Provider]) -> list[Finding]:
    """Applies the rules, and adds what our own client had to mend in a tool that they did not find broken."""
    findings = _check(listing, source.kind == "plugin", str(source.facts.get("revision")), targets)
    broken = {finding.tool for finding in findings if finding.severity == "error"}
    for name, flaw in source.misdeclared.items():
        if f"{source.name}.{name}" not in broken:
            cause = "Strays from the protocol, so a client may leave it out."
            findings.append(Finding(f"{source.name}.{name}", "protocol", "warning", cause, flaw))
    return findings


def _check(listing: SourceListing, is_plugin: bool, revision: str, targets: Sequence[Provider]) -> list[Finding]:
    findings = list(_apply(SOURCE_RULES, listing, listing.source))
    for data in listing.entries("tools"):
        tool = Definition(data, is_plugin, revision, targets)
        findings += _apply(TOOL_RULES, tool, f"{listing.source}.{tool.name}" if tool.name else listing.source)
    return list(dict.fromkeys(findings))


def _apply(rules: Sequence[Rule[Any]], subject: object, name: str) -> Iterator[Finding]:
    """Gives one finding for each tool and cause, with all the places that have it."""
    for rule in rules:
        places: dict[Problem, list[str]] = {}
        for problem in rule.check(subject):
            places.setdefault(problem._replace(place=""), []).append(problem.place)
        for (cause, _, tool, severity), found in places.items():
            place = one_line(first_few([*dict.fromkeys(filter(None, found))], MAX_PLACES), 400)
            yield Finding(tool or name, rule.name, severity or rule.severity, one_line(cause, 1000), place)


async def _listing(source: ToolSource) -> SourceListing:
    if not isinstance(source, Server):
        return SourceListing(source.name, {"tools": list(map(_as_listed, source.tools))})
    catalog = source.catalog
    pages = {source_rules.page_of(tool) for tool in catalog.listed.get("tools", ()) if isinstance(tool, dict)}
    uris = sorted(filter(None, pages))
    reasons = await asyncio.gather(*(_why_unreadable(source, uri) for uri in uris))
    unreadable = {uri: reason for uri, reason in zip(uris, reasons, strict=True) if reason}
    return SourceListing(
        source.name, catalog.listed, catalog.instructions, catalog.flaws, source.stray_output, unreadable
    )


def _as_listed(tool: Tool) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.schema,
        "annotations": tool.annotations,
    }


async def _why_unreadable(server: Server, uri: str) -> str | None:
    """Reads the page, since a server need not list it."""
    try:
        answer = await asyncio.wait_for(server.request("resources/read", {"uri": uri}), PAGE_WAIT)
    except ServerError as error:
        return str(error).rstrip(".")
    except TimeoutError:
        return f"the server gave no answer for {PAGE_WAIT:g} s"
    return None if answer.get("contents") else "reading it gives no contents"


async def _alike(console: Console, tools: Sequence[Tool]) -> list[tuple[Tool, Tool, float]]:
    if len(tools) <= MAX_EMBEDDED:
        return await console.models.ranker.confusable(tools)
    return await asyncio.to_thread(_alike_in_words, tools)


def _alike_in_words(tools: Sequence[Tool]) -> list[tuple[Tool, Tool, float]]:
    from tui_console.ranking.confusion import confusable

    return confusable(tools, None, 0.0)


def _ignored(entries: Sequence[str]) -> set[tuple[str, str]]:
    """Gives each rule with the tool or source for which it is ignored, or with "" for all."""
    pairs = {(rule.strip(), name.strip()) for rule, _, name in (entry.partition(":") for entry in entries)}
    for rule in sorted({rule for rule, _ in pairs}.difference(RULE_NAMES)):
        hint = suggestion(rule, RULE_NAMES) or f" Rules: {', '.join(RULE_NAMES)}."
        raise UserError(f"ignore: there is no lint rule {rule!r}.{hint}")
    return pairs


def _targets(names: Sequence[str] | None) -> Sequence[Provider]:
    known = {letters(each.title): each for each in ALL_PROVIDERS}
    for name in (name for name in names or () if letters(name) not in known):
        titles = ", ".join(each.title.lower() for each in ALL_PROVIDERS)
        raise UserError(f"lint.targets: there is no provider {name!r}. Providers: {titles}.")
    return ALL_PROVIDERS if names is None else [each for key, each in known.items() if key in map(letters, names)]
