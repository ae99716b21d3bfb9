"""Judges a result as the official clients do, for the checks that are strict where the connection is lenient."""

from mcp.types.methods import validate_server_result
from pydantic import ValidationError

from tui_console.tools.tool import Json


def result_fault(method: str, revision: str, result: Json) -> str | None:
    """Say how a result breaks the protocol's own schema."""
    try:
        validate_server_result(method, revision, result)
    except ValidationError as error:
        fault = error.errors()[0]
        return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
    except (KeyError, ValueError):  # a method or a revision that the library does not know
        pass
    return None
