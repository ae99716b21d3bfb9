"""How other clients spell their lists of MCP servers. To read one more client, add its rows here.

Keys are matched without their case and separators, so `mcp_servers` is `mcpServers`. A dot leads into an object.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from tui_console.base.errors import UserError

LONGEST_SECONDS = 3600
"""Clients that count a timeout in seconds allow no more; others count milliseconds."""


class Key(NamedTuple):
    ours: str
    """The key of our `[servers.NAME]` table, or `type`, which only decides others."""
    convert: Callable[[Any], Any] = lambda value: value
    """Raises UserError for a value of the wrong kind, and gives None for one that says nothing."""
    may_be_empty: bool = False
    """Whether an empty list means something: as a list of allowed tools, it allows none."""


def as_text(value: Any) -> Any:
    """Spell a number or a boolean as JSON does."""
    return str(value).lower() if isinstance(value, int | float) else value


def _list(value: Any) -> list[Any]:
    return [as_text(item) for item in value] if isinstance(value, list) else [as_text(value)]


def _words(value: Any) -> list[Any]:
    return value.replace(",", " ").split() if isinstance(value, str) else _list(value)


def _arguments(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise UserError("should be a list")
    return _list(value)


def _texts(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UserError("should be an object")
    return {name: as_text(item) for name, item in value.items() if item is not None}


def _flag(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "false", "1", "0"):
        raise UserError("should be true or false")
    return word in ("true", "1")


def _number(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(number := float(value)):
            return number or None
    raise UserError("should be a number")


def _milliseconds(value: Any) -> float | None:
    return number / 1000 if (number := _number(value)) else None


def _either_unit(value: Any) -> float | None:
    return _milliseconds(value) if (_number(value) or 0) > LONGEST_SECONDS else _number(value)


def _variable(name: Any) -> str:
    return f"${{{name}}}"


def _passed_on(names: Any) -> dict[str, str]:
    """Turn the names of variables that the server may see into an `env`."""
    plain = [item.get("name") if isinstance(item, dict) else item for item in _list(names)]
    return {str(name): f"${{{name}:-}}" for name in plain}


def _allowed(tools: Any) -> list[Any] | None:
    return None if "*" in _words(tools) else _words(tools)


def _each(spellings: str, key: Key) -> dict[str, Key]:
    return dict.fromkeys(spellings.split(), key)


KEYS = {
    **_each("type transport transportType transport.type", Key("type")),
    **_each("command cmd command.path transport.command", Key("command")),
    **_each("args command.args transport.args", Key("args", _arguments)),
    **_each("env_vars env_keys", Key("env", _passed_on)),
    **_each("env environment envs command.env transport.env", Key("env", _texts)),
    "source": Key("type", lambda _: None),  # Zed's tag, which says no more than the other keys
    "envFile": Key("env_file"),
    **_each("cwd working_directory", Key("cwd")),
    **_each("dev.watch watchPaths", Key("watch", _list)),
    **_each("httpUrl serverUrl url baseUrl uri transport.url", Key("url")),
    **_each("headers http_headers requestOptions.headers requestInit.headers", Key("headers", _texts)),
    "env_http_headers": Key("headers", lambda names: {key: _variable(name) for key, name in _texts(names).items()}),
    "bearer_token": Key("api_key"),
    **_each("bearer_token_env_var bearerTokenEnv", Key("api_key", _variable)),
    **_each("enabled isActive", Key("enabled", _flag)),
    "disabled": Key("enabled", lambda value: not _flag(value)),
    **_each("includeTools enabled_tools allowedTools tools", Key("enabled_tools", _allowed, may_be_empty=True)),
    "available_tools": Key("enabled_tools", _allowed),
    **_each("disabledTools excludeTools blockedTools", Key("disabled_tools", _words)),
    "timeout": Key("timeout", _either_unit),
    **_each("tool_timeout_sec read_timeout_seconds", Key("timeout", _number)),
    "startup_timeout_sec": Key("start_timeout", _number),
    **_each("startup_timeout_ms initTimeout connectionTimeout", Key("start_timeout", _milliseconds)),
    **_each("oauth.clientId auth.clientId oauthClientId", Key("oauth.client_id", as_text)),
    **_each("oauth.clientSecret auth.clientSecret", Key("oauth.client_secret")),
    **_each("oauth.scopes oauth.scope auth.scopes auth.scope scopes oauthScopes", Key("oauth.scopes", _words)),
    **_each("oauth.redirectUri auth.redirectUri oauth.callback_url", Key("oauth.redirect_uri")),
    "oauth.callbackPort": Key("oauth.redirect_uri", lambda port: f"http://localhost:{port}/callback"),
    **_each("oauth.audience oauth.audiences", Key("oauth.audience", lambda names: " ".join(map(str, _list(names))))),
    **_each("oauth.resource oauth_resource", Key("oauth.resource")),
    "oauth.issuer": Key("oauth.issuer"),
}
"""The keys of a server's entry. Where two give one setting, the earlier wins; objects are merged."""

_APPROVALS = "autoApprove alwaysAllow trust default_tools_approval_mode tools.*"
_LABELS = "name title display_name description icon iconPath id version gallery bundled $schema inputs"
_LOADING = "required alwaysLoad supports_parallel_tool_calls oauth oauth.enabled sandbox settings"
WITHOUT_EFFECT = f"{_APPROVALS} {_LABELS} {_LOADING}".split()
"""Keys whose loss changes nothing about the server. `import` names them; `--config` does not, at each start."""

EXPLANATIONS = {
    "sandboxEnabled": "there is no sandbox here, so it runs with your rights",
    **dict.fromkeys(
        ("headersHelper", "http_headers_helper"), "no program is run to make its headers; put them in `headers`"
    ),
}
"""What to say of a key that is not used, where it is more than that."""

TRANSPORTS = {
    "stdio": "stdio",
    "local": "stdio",
    "http": "auto",
    "remote": "auto",
    "streamablehttp": "http",
    "sse": "sse",
}
"""By an entry's `type`. In VS Code and opencode, HTTP falls back to SSE."""

LISTS = (
    "mcpServers",  # most clients, and Codex
    "servers",  # VS Code
    "mcp.servers",  # VS Code's settings, fast-agent
    "settings.mcp.servers",  # a .code-workspace
    "customizations.vscode.mcp.servers",  # devcontainer.json
    "amp.mcpServers",
    "context_servers",  # Zed
)
"""Where a file keeps its servers."""

SHARED_LISTS = (
    "mcp",  # opencode, Crush
    "extensions",  # Goose
)
"""Places that other clients use for other things. They count only in a file with none of `LISTS`."""

FOLDERS = (
    *(".amazonq", ".amp", ".claude-plugin", ".codex", ".continue", ".cursor", ".devcontainer", ".gemini", ".junie"),
    *(".kilocode", ".kiro", ".opencode", ".qwen", ".roo", ".trae", ".vscode", ".windsurf", ".zed"),
)
"""The clients' own folders in a project. The servers of a file in one of them run in the project."""

OWN_MEANINGS = {
    **{place: {"timeout": Key("timeout", _milliseconds)} for place in (".gemini", ".qwen", ".kiro", ".amazonq")},
    **{place: {"timeout": Key("start_timeout", _milliseconds)} for place in ("opencode.json", "opencode.jsonc")},
}
"""The keys that mean something else in a client's folder or file."""

SIGNS = dict.fromkeys(("httpUrl", "includeTools", "excludeTools", "authProviderType", "trust"), ".gemini")
"""The keys of an entry that tell whose file it is, wherever it lies."""

SWITCHED_OFF = ("mcp.excluded", "disabledMcpServers")
ONLY_ALLOWED = "mcp.allowed"
"""Lists of servers' names, beside the servers."""
