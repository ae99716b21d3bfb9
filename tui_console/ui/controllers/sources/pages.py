"""The pages that the inspector shows for a plugin or a server, or for one of its members."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tui_console.console.describe import signature, summary
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Tool
from tui_console.ui.controllers.pages import Pages, failure_blocks, logs_page, note, schema_page, section, wire_page
from tui_console.ui.controllers.source_rows import SourceRow
from tui_console.ui.lines.blocks import Block, Paragraph, paragraphs
from tui_console.ui.lines.picture import Picture
from tui_console.ui.lines.tree import tree

if TYPE_CHECKING:
    from tui_console.checks.lint.rules import Finding


def finding_blocks(findings: Sequence["Finding"]) -> list[Block]:
    return [
        Paragraph(f"{finding.tool}: {finding.message} ({finding.rule})", "", f"{finding.severity:8}", "warning")
        for finding in findings
    ]


def pages_for(row: SourceRow, findings: Sequence["Finding"], open_key: str) -> Pages:
    source, member = row.source, row.member

    def about() -> list[Block]:
        if isinstance(member, Tool):
            return schema_page(member) + section("Lint", finding_blocks([f for f in findings if f.tool == member.id]))
        if member:
            facts = {key: getattr(member, key) for key in ("uri", "schema") if hasattr(member, key)}
            return [Paragraph(member.name, "strong"), *paragraphs(member.description), *tree(facts)]
        own = [finding for finding in findings if finding.tool.startswith(f"{source.name}.")]
        return _about(source, open_key) + section("Lint", finding_blocks(own))

    wire: Pages = {"Wire": lambda: wire_page(source.frames)} if source.kind == "server" else {}
    return {"About": about, "Logs": lambda: logs_page(source.logs), **wire}


def _about(source: ToolSource, open_key: str) -> list[Block]:
    blocks: list[Block] = [Picture(source.icon, 16)] if source.icon else []
    blocks += [Paragraph(source.title, "strong"), *note(f"{source.kind}, {source.state} {source.status}")]
    blocks += paragraphs(source.description) if source.description else []
    blocks += section("Error", failure_blocks(source.failure, open_key) if source.failure else [])
    blocks += section("Last reload", paragraphs(source.change) if source.change else [])
    facts = {key: value for key, value in source.facts.items() if value}
    blocks += section("Settings", tree(facts) if facts else [])
    tools: list[Block] = []
    for tool in source.tools:
        tools += [Paragraph(signature(tool).removeprefix(f"{source.name}.")), Paragraph(summary(tool), "muted", "  ")]
    return blocks + section("Tools", tools)
