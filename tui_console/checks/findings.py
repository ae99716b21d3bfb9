"""What lint, probe and the proxy find, and how it is printed."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tui_console.base.text import brief, count, one_line
from tui_console.tools.tool import Json, Location

ALL_TOOLS = "*"
MAX_NAMED = 6
"""How many tools one line names."""
STRAY_OUTPUT = "Prints to stdout, where clients read only JSON-RPC and report an error for the rest. Print to stderr."

Severity = Literal["error", "warning"]
"""An error breaks a client, or a call."""


@dataclass(frozen=True)
class Finding:
    tool: str
    """A tool's id, a source's name, or ALL_TOOLS."""
    rule: str
    severity: Severity
    cause: str
    """What is wrong and how to fix it, in the same words for every tool that has this fault."""
    place: str = ""
    """What is particular to this tool, such as the parameters concerned."""
    arguments: Json | None = field(default=None, hash=False)
    """The call that shows the fault."""
    location: Location | None = None

    @property
    def message(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause

    def to_json(self) -> Json:
        data: Json = {"tool": self.tool, "rule": self.rule, "severity": self.severity, "message": self.message}
        if self.arguments is not None:
            data["arguments"] = self.arguments
        if self.location:
            data["location"] = f"{self.location.path}:{self.location.line}"
        return data


def grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Gathers the findings that have one cause. Errors come first."""
    groups: dict[tuple[str, str, str, Location | None], list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: finding.severity):
        groups.setdefault((finding.severity, finding.rule, finding.cause, finding.location), []).append(finding)
    return list(groups.values())


def lines(findings: Iterable[Finding]) -> list[str]:
    """Gives one line of text for each cause."""
    return [_line(group) for group in grouped(findings)]


def totals(findings: Sequence[Finding]) -> str:
    """Counts the causes, as in "1 error and 2 warnings"."""
    groups = grouped(findings)
    errors = sum(group[0].severity == "error" for group in groups)
    return f"{count(errors, 'error')} and {count(len(groups) - errors, 'warning')}" if groups else "No findings"


def as_text(findings: Sequence[Finding], checked: str) -> str:
    """Gives the lines, and their totals in what was `checked`, such as "3 tools"."""
    return "\n".join([*lines(findings), f"{totals(findings)} in {checked}."])


def first_few(names: Sequence[str], most: int) -> str:
    """Lists up to `most` names and counts the rest, as in "a, b and 3 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _line(group: Sequence[Finding]) -> str:
    first, tools = group[0], first_few(list(map(_subject, group)), MAX_NAMED)
    where = f" ({_from_here(first.location.path)}:{first.location.line})" if first.location else ""
    return f"{tools}: {first.severity} [{first.rule}] {one_line(first.cause, 1000)}{where}"


def _from_here(path: str) -> str:
    return path.removeprefix(f"{Path.cwd()}{os.sep}")


def _subject(finding: Finding) -> str:
    details = [one_line(finding.place, 120)] if finding.place else []
    if finding.arguments is not None:
        details.append(brief(finding.arguments) or "no arguments")
    tool = one_line(finding.tool)
    return f"{tool} ({'; '.join(details)})" if details else tool
