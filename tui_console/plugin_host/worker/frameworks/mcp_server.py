"""Recognizes and runs a server object of FastMCP or of the MCP SDK."""

from typing import Any

_CLASSES = {("fastmcp", "FastMCP"), ("mcp", "FastMCP"), ("mcp", "MCPServer")}
_USUAL_NAMES = ("mcp", "server", "app")


def is_server(value: Any) -> bool:
    return any((str(base.__module__).partition(".")[0], base.__name__) in _CLASSES for base in type(value).__mro__)


def choose(servers: dict[str, Any]) -> str:
    """Pick the main one of a file's servers: the one with a usual name, or else the last, which may mount the rest."""
    return next((name for name in _USUAL_NAMES if name in servers), list(servers)[-1])


def serve(server: Any) -> None:
    """Speak MCP on stdin and stdout until the client goes."""
    is_fastmcp = any(base.__module__.startswith("fastmcp.") for base in type(server).__mro__)
    server.run(transport="stdio", **({"show_banner": False} if is_fastmcp else {}))
