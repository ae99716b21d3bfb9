"""Turns other clients' placeholders, such as `$TOKEN` or `${input:token}`, into text or into our own variables."""

import os
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from tui_console.base.errors import UserError
from tui_console.base.paths import resolve_path
from tui_console.config.importers.clients import as_text

_PLACEHOLDER = re.compile(
    r"""(?x)
      \$\{\{\ *(?:secrets|env)\.(?P<secret>\w+)\ *\}\}              # Continue
    | \$\{(?P<braced>[^${}]*)\}
    | \{(?P<plain>(?:env|file):[^{}]+)\}                            # opencode
    | \$env:(?P<prefixed>\w+) | \$\(echo\ \$(?P<echoed>\w+)\)       # mcporter, Crush
    | ^%(?P<windows>[A-Z_][A-Z0-9_]{2,})%
    | (?<![^\s=:/@,"'])\$(?P<bare>[A-Za-z_]\w*+)(?!\$)              # Gemini CLI, Copilot, Crush
    """
)
_LIKE_A_VARIABLE = re.compile(r"[A-Z]{2,}|[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")
"""Tells `$MY_TOKEN`, even where it is not set yet, from a password that starts with a dollar."""
_SCRIPT_OPTION = re.compile(r"(?i)-[il]*c|-command")
_SYSTEM_VARIABLES = ("PATH", "HOME", "USER", "USERNAME", "HOSTNAME", "PWD", "SHELL", "LANG", "TERM", "TEMP")
_WORKSPACE = (
    *("workspaceFolder", "workspaceRoot", "workspacePath", "containerWorkspaceFolder", "localWorkspaceFolder"),
    *("CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath", "__dirname"),
)


class Placeholders:
    def __init__(self, defaults: Mapping[str, Any], environment: Mapping[str, str], notes: list[str]) -> None:
        """`defaults` holds the default of each input that the client would ask its user for."""
        self._defaults = defaults
        self._environment = environment
        self._notes = notes

    def fill(self, server: str, table: dict[str, Any], workspace: Path) -> dict[str, Any]:
        """Rewrite every text of a server's table. Raises UserError."""
        known = dict.fromkeys(_WORKSPACE, str(workspace)) | {
            "workspaceFolderBasename": workspace.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }
        own = {name for name, value in table.get("env", {}).items() if name not in str(value)}

        def replace(found: re.Match[str], left_alone: set[str], is_script: bool) -> str:
            text = found[found.lastgroup or 0]
            kind, _, name = text.replace("user_config.", "input:", 1).partition(":")
            if found["bare"] and (is_script or text in left_alone or not self._is_variable(text)):
                return found[0]
            if text in left_alone:  # for the server to expand, as mcp-remote does
                return f"${found[0]}" if found["braced"] else found[0]
            if kind == "input":
                return self._input(name, found[0], server)
            if kind == "file":
                return f"${{file:{name if name.startswith('~') else resolve_path(name, workspace)}}}"
            if kind in ("env", "localEnv", "containerEnv") and name:
                return f"${{{name}}}"
            if kind in ("command", "config", "workspaceFolder", "secret", "keychain") and name:
                raise UserError(f"only its editor knows {found[0]}")
            return known.get(text, f"${{{text}}}")

        def rewrite(value: Any, left_alone: set[str], is_script: bool = False) -> Any:
            if isinstance(value, dict):
                return {key: rewrite(item, left_alone) for key, item in value.items()}
            if isinstance(value, list):
                pairs = pairwise(["", *value])
                return [rewrite(item, left_alone, bool(_SCRIPT_OPTION.fullmatch(str(last)))) for last, item in pairs]
            if isinstance(value, str):
                return _PLACEHOLDER.sub(lambda found: replace(found, left_alone, is_script), value)
            return value

        for text in (*table.get("env", {}).values(), *table.get("headers", {}).values()):
            if re.search(r"(^| )\$\((?!echo \$\w+\)).+\)$", str(text)):
                raise UserError("a value comes from running a command, as $(…); put the value in .env")
        return {key: rewrite(value, own if key == "args" else set()) for key, value in table.items()}

    def _is_variable(self, name: str) -> bool:
        return name in self._environment or bool(_LIKE_A_VARIABLE.fullmatch(name))

    def _input(self, name: str, written: str, server: str) -> str:
        variable = re.sub(r"\W", "_", name, flags=re.ASCII).upper()
        if variable in _SYSTEM_VARIABLES or not variable[:1].isalpha():
            variable = f"INPUT_{variable}"
        default = as_text(self._defaults.get(name))
        if isinstance(default, str):
            default = re.sub(r"\$\{(HOME|userHome)\}", lambda _: str(Path.home()), default)
            if "}" not in default:
                return f"${{{variable}:-{default}}}"
        if variable not in self._environment:
            self._notes.append(f"server {server}: for {written}, set {variable} in the environment or in .env")
        return f"${{{variable}}}"
