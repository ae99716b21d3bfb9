"""The `[lint]` table."""

from pydantic import Field, PositiveInt

from tui_console.config.tables.section import Section


class LintSettings(Section):
    ignore: list[str] = Field(default_factory=list)
    """Each is `RULE`, or `RULE:NAME` for one tool or source."""
    targets: list[str] | None = None
    """The providers whose limits count; None for all."""
    max_tokens: PositiveInt | None = None
    """What all definitions together may cost."""
