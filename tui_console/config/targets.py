"""Reads a server from one line of text: a command line or a URL."""

import json
import re
import shlex
import sys
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from tui_console.base.errors import UserError

SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".ps1", ".rb", ".php", ".go", ".jar", ".dll")
_RUNNERS = r"(python|pypy|py)[\d.]*|node|npx|npm|pnpm|yarn|bunx?|deno|tsx|uvx?|pipx|docker|dotnet|java|go|sh|bash|env"
_SAYS_NOTHING = {"", ".", "..", "run", "exec", "dlx", "index", "main", "__main__", "dist", "build", "src", "lib", "bin"}


def parse_target(text: str) -> dict[str, Any]:
    """Give the keys of a `[servers.NAME]` table that `text` stands for. It may begin with what `with_option` adds."""
    text = text.strip()
    if option := re.match(r'--(header|protocol) ("(?:[^"\\]|\\.)*") ', text):
        table, value = parse_target(text[option.end() :]), json.loads(option[2])
        if option[1] == "protocol":
            return table | {"protocol": value}
        name, colon, content = value.partition(":")
        if not colon:
            raise UserError("--header is written as 'Name: value'.")
        return table | {"headers": table.get("headers", {}) | {name.strip(): content.strip()}}
    if re.match(r"[A-Za-z]{2,}://", text):
        return {"url": text}
    if re.fullmatch(r"(localhost|127(\.\d+){3}|\[::1]):\d+(/\S*)?", text):
        return {"url": f"http://{text}"}
    words, env = split_command(text), {}
    while words and (assignment := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", words[0], re.DOTALL)):
        env[assignment[1]] = assignment[2]
        del words[0]
    if not words:
        raise UserError("A server needs a command line or a URL.")
    return {key: value for key, value in {"command": words[0], "args": words[1:], "env": env}.items() if value}


def with_option(text: str, option: str, value: str) -> str:
    """Put a `header` or a `protocol` into a server's line, so that it goes wherever the line goes."""
    return f"--{option} {json.dumps(value)} {text}"


def split_command(text: str) -> list[str]:
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if sys.platform == "win32":
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise UserError(f"The command line cannot be read: {str(error).lower()}.") from error


def name_for(target: dict[str, Any]) -> str:
    """Make a short name, such as "everything" for `npx -y @modelcontextprotocol/server-everything`."""
    if "url" in target:
        name = _name_of_url(target["url"])
    else:
        words = [word.replace("\\", "/") for word in (target["command"], *target.get("args", ()))]
        scripts = [word for word in words if word.endswith(SCRIPTS)]
        paths = [PurePosixPath(word) for word in (*scripts, *words) if not word.startswith("-") and "=" not in word]
        programs = [path for path in paths if not re.fullmatch(_RUNNERS, path.name.removesuffix(".exe"))]
        parts = [re.split(r"(?<=.)[@:.]", part)[0] for path in programs for part in reversed(path.parts)]
        name = next((part for part in parts if part not in _SAYS_NOTHING), "server")
    name = re.sub(r"^(mcp[-_])?(server[-_])?|([-_]mcp)?([-_]server)?$", "", name)
    return re.sub(r"[^\w-]+", "_", name).strip("_-") or "server"


def _name_of_url(text: str) -> str:
    """Name a server after its domain, or after its port where the host is only an address."""
    try:
        url = urlsplit(text)
        host, port = url.hostname or "", url.port
    except ValueError:  # the entry's own check reports it
        return "server"
    if host == "localhost" or ":" in host or host.replace(".", "").isdigit():
        return f"port_{port}" if port else "server"
    return host.split(".")[-2:][0]
