"""Reads JSON-RPC messages, mending what can be mended and naming each flaw, and describes them for the wire log."""

import json
import re
from typing import Any, NamedTuple

from tui_console.servers.client.fields import member
from tui_console.servers.errors import ServerError
from tui_console.tools.tool import Json

LARGE = 500_000
"""A longer text takes the event loop too long to decode."""
UNREADABLE, INTERNAL_ERROR = -32700, -32603

_HIGH = r"\\u[dD][89abAB]\w\w"
_LOW = r"\\u[dD][c-fC-F]\w\w"
_ESCAPES = re.compile(rf"\\\\|{_HIGH}{_LOW}|({_HIGH}|{_LOW})")
_RESPONSE_ID = re.compile(r'\A\s*\{(?=.{0,200}"jsonrpc")(?!.{0,200}"method").{0,200}?"id":\s*(\d{1,18})', re.DOTALL)


class Decoded(NamedTuple):
    messages: list[Json]
    flaws: tuple[str, ...] = ()
    """What other clients may refuse in them."""
    stray: str = ""
    """The text that is no part of a message."""


def decode(data: bytes | bytearray | str) -> Decoded:
    """Read one line, body or event. A server that prints without a newline leaves its text in front of a message."""
    flaws: list[str] = []
    text = _without_half_characters(data if isinstance(data, str) else _to_text(data, flaws), flaws)
    for start in dict.fromkeys((0, max(0, text.find('{"')))):
        parsed = _parse(text[start:], flaws)
        messages = [message for message in (parsed if isinstance(parsed, list) else [parsed]) if _is_message(message)]
        if messages:
            if isinstance(parsed, list):
                flaws.append("the message is wrapped in an array")
            for message in messages:
                flaws += _envelope_flaws(message)
            return Decoded(messages, tuple(dict.fromkeys(flaws)), text[:start])
    if response := _RESPONSE_ID.match(text):  # its request fails now, and not at its timeout
        error = {"code": UNREADABLE, "message": "The server's answer is not valid JSON-RPC"}
        return Decoded([{"jsonrpc": "2.0", "id": int(response[1]), "error": error}], stray=text)
    return Decoded([], stray=text)


def rpc_error(sent: Any) -> ServerError:
    """Read the `error` of a response."""
    error = sent if isinstance(sent, dict) else {"message": sent}
    code, data = error.get("code"), error.get("data")
    code = code if isinstance(code, int) else INTERNAL_ERROR
    detail = "" if data in (None, "") else json.dumps(data, indent=2, ensure_ascii=False)
    message = f"{error.get('message') or 'The server gave no reason'} (error {code})"
    return ServerError(message, detail, "protocol", code, data)


def summary(message: Json, request: str | None = None) -> str:
    """Describe a message in a few words. `request` is the summary of the one that a response answers."""
    method, number, params = message.get("method"), message.get("id"), message.get("params")
    if not isinstance(method, str):
        outcome = "result" if message.get("error") is None else f"error {rpc_error(message['error']).code}"
        return f"{outcome} for {request or f'an unknown request #{number}'}"
    subject = member(params, "name") or member(params, "uri")
    return method if number is None else f"{method} {subject} #{number}" if subject else f"{method} #{number}"


def _to_text(data: bytes | bytearray, flaws: list[str]) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        flaws.append("the message is not in UTF-8; each stray byte became \ufffd")
        return data.decode(errors="replace")


def _without_half_characters(text: str, flaws: list[str]) -> str:
    """Replace the lone surrogates, which JavaScript leaves where it cuts a text inside an emoji."""

    def mend(escape: re.Match[str]) -> str:
        if not escape[1]:
            return escape[0]
        flaws.append("a text holds half a character (a lone surrogate), which became \ufffd")
        return r"\ufffd"

    return _ESCAPES.sub(mend, text) if re.search(r"\\u[dD]", text) else text


def _parse(text: str, flaws: list[str]) -> Any:
    def not_a_number(name: str) -> None:
        flaws.append(f"{name} is not JSON, and became null")

    for strict in (True, False):
        try:  # the hook lets other threads run during a long parse
            parsed = json.loads(text, strict=strict, parse_constant=not_a_number, object_hook=lambda table: table)
        except (ValueError, RecursionError):
            continue
        if not strict:
            flaws.append("a text holds a control character that is not escaped")
        return parsed
    return None


def _is_message(data: Any) -> bool:
    """Tell a message from a JSON log line."""
    if not isinstance(data, dict):
        return False
    if "jsonrpc" in data and isinstance(data.get("method"), str):
        return True
    has_outcome = "result" in data or data.get("error") is not None
    return has_outcome and ("jsonrpc" in data or ("id" in data and data.keys() <= {"id", "result", "error"}))


def _envelope_flaws(message: Json) -> list[str]:
    flaws = [] if message.get("jsonrpc") == "2.0" else ['the message lacks "jsonrpc": "2.0"']
    if "result" in message and message.get("error", True) is None:
        flaws.append('the result comes with "error": null')
    return flaws
