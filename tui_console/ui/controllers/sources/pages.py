"""The pages that the inspector shows for a plugin or a server, or for one of its members."""

from collections.abc import Sequence

from tui_console.checks.findings import Finding
from tui_console.console.describe import signature, summary
from tui_console.servers.client.catalog import Resource, ServerPrompt, Template
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Tool
from tui_console.ui.controllers.checks.lint import finding_blocks
from tui_console.ui.controllers.inspector.pages import bullets, logs_page, schema_page, wire_page
from tui_console.ui.controllers.inspector.results import failure_blocks
from tui_console.ui.controllers.inspector.rows import Pages
from tui_console.ui.controllers.sources.rows import LeftOut, SourceRow
from tui_console.ui.lines.blocks import Block, Paragraph, note, paragraphs, section
from tui_console.ui.lines.picture import Picture
from tui_console.ui.lines.tree import tree

KINDS = {Resource: "resource", Template: "resource template", ServerPrompt: "prompt", LeftOut: "tool, not offered"}


def source_pages(row: SourceRow, findings: Sequence[Finding]) -> Pages:
    source, member = row.source, row.member

    def about() -> list[Block]:
        if isinstance(member, Tool):
            flaws = bullets(filter(None, [source.misdeclared.get(member.name)]), "warning")
            lint = finding_blocks([finding for finding in findings if finding.tool == member.id])
            return schema_page(member) + section("Flaws", flaws) + section("Lint", lint)
        if member:
            facts: dict[str, object] = {"uri": member.uri} if isinstance(member, Resource | Template) else {}
            facts |= {"schema": member.schema} if isinstance(member, Template | ServerPrompt) else {}
            blocks = [Paragraph(member.name, "strong"), *note(KINDS[type(member)]), *paragraphs(member.description)]
            return blocks + (tree(facts) if facts else [])
        own = [finding for finding in findings if finding.tool.partition(".")[0] == source.name]
        return _about(source) + section("Lint", finding_blocks(own))

    wire: Pages = {"Wire": lambda: wire_page(source.frames)} if source.kind == "server" else {}
    return {"About": about, "Logs": lambda: logs_page(source.logs), **wire}


def _about(source: ToolSource) -> list[Block]:
    blocks: list[Block] = [Picture(source.icon, 16)] if source.icon else []
    blocks += [Paragraph(source.title, "strong"), *note(f"{source.kind}, {source.state} {source.status}")]
    blocks += paragraphs(source.description) if source.description else []
    blocks += section("Error", failure_blocks(source.failure) if source.failure else [])
    flaws = [f"{name}: {why}" for name, why in source.misdeclared.items()]
    blocks += section("Flaws", bullets([*flaws, *source.facts.get("skipped", ())], "warning"))
    blocks += section("Last reload", paragraphs(source.change) if source.change else [])
    facts = {key: value for key, value in source.facts.items() if value and key != "skipped"}
    blocks += section("Facts", tree(facts) if facts else [])
    blocks += section("Instructions", paragraphs(source.instructions) if source.instructions else [])
    tools: list[Block] = []
    for tool in source.tools:
        tools += [Paragraph(signature(tool).removeprefix(f"{source.name}.")), Paragraph(summary(tool), "muted", "  ")]
    return blocks + section("Tools", tools)
