"""Tells the user when a source may have failed for a secret variable that it was not given."""

import re
from dataclasses import replace

from tui_console.config.config import Config
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Failure

_ABOUT_KEYS = re.compile(r"(?i)\b(?:token|api[ _-]?key|credentials?|password|secret|environment variable)s?\b")


def with_withheld(failure: Failure, source: ToolSource, config: Config) -> Failure:
    """Add to a failure the withheld variables that it names, or all of them where it only speaks of a missing key."""
    settings = config.source_settings(source.section, source.name)
    if source.bundled or (getattr(settings, "url", None) and not getattr(settings, "command", None)):
        return failure
    withheld = [name for name in config.withheld if name not in (*getattr(settings, "env", ()), *source.passed)]
    said = f"{failure.message}\n{failure.detail[-2000:]}"
    if "withheld as secret" in failure.message + failure.detail or not withheld:
        return failure
    if named := [name for name in withheld if name in re.findall(r"\w+", said)]:
        return replace(failure, message=f"{failure.message} {_hint(named, source)}")
    if source.state != "ready" and _ABOUT_KEYS.search(said):
        return replace(failure, detail=f"{failure.detail}\n{_hint(withheld, source)}".lstrip())
    return failure


def _hint(names: list[str], source: ToolSource) -> str:
    line = f'env = {{ {names[0]} = "${{{names[0]}}}" }}'
    verb = "was" if len(names) == 1 else "were"
    table = f"[{source.section}.{source.name}]"
    return f"({', '.join(names)} {verb} withheld as secret. To pass one, put {line} under {table}.)"
