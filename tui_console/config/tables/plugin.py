"""Defines a `[plugins.NAME]` table."""

import re
from typing import Any, Self

from pydantic import Field, model_validator

from tui_console.config.tables.section import PathText
from tui_console.config.tables.source import SourceSettings


class PluginSettings(SourceSettings):
    """With no `path`, `class`, `url` or `provider`, the table configures a plugin of that name that loads by itself."""

    path: PathText | None = None
    class_name: str | None = Field(None, alias="class")
    url: str | None = None
    sha256: str | None = None
    provider: str | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    """The provider's own settings."""
    python: PathText | None = None
    timeout: float = Field(60, gt=0)
    """Seconds that importing and constructing may take."""
    config: dict[str, Any] = Field(default_factory=dict)
    context: str | None = None
    """The deps or context that a framework passes to its tools."""
    env: dict[str, str] = Field(default_factory=dict)

    @property
    def names_code(self) -> bool:
        return bool(self.path or self.class_name or self.url or self.provider)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.path or self.class_name, self.url, self.provider))) > 1:
            raise ValueError("give only one of path or class, url, and provider")
        if self.class_name and not self.path and ":" not in self.class_name:
            raise ValueError('class should read "module:Class", unless path names the file')
        if self.provider and ":" not in self.provider:
            raise ValueError('provider should read "module:Class" or "file.py:Class"')
        if self.context and not re.fullmatch(r".+:[^\W\d][\w.]*(\(\))?", self.context):
            raise ValueError('context should read "module:NAME" or "module:factory()"')
        if self.url and not re.fullmatch(r"[0-9a-fA-F]{64}", self.sha256 or ""):
            raise ValueError("url needs sha256, the ZIP's checksum in 64 hex digits, as `plugin pack` prints it")
        if self.sha256 and not self.url:
            raise ValueError("sha256 goes with url")
        if self.options and not self.provider:
            raise ValueError("options go with provider; a plugin's own settings go in config")
        return self
