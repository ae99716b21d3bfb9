"""Puts each request of a sign-in into the wire log, with what was sent and answered, but none of its secrets."""

import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, cast
from urllib.parse import parse_qsl

import httpx2

from tui_console.base import http
from tui_console.secrets.masking import MASK
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.transports.exchanges import describe

EXCERPT = 2000
"""How many characters are kept of a body that is not JSON."""
_SECRETS = ("access_token", "refresh_token", "id_token", "registration_access_token", "client_secret", "token")
_USED_ONCE = ("code", "code_verifier", "client_assertion")


class LoggedClient(httpx2.AsyncClient):
    def __init__(self, link: ConnectionContext) -> None:
        super().__init__(**http.options(None, link.config.env))
        self._link = link

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        response.stream = _Copied(response, self._link)
        return response


class _Copied(httpx2.AsyncByteStream):
    """Keeps as much of a body as the library reads, and notes the exchange when that is closed."""

    def __init__(self, response: httpx2.Response, link: ConnectionContext) -> None:
        self._response = response
        self._stream = cast(httpx2.AsyncByteStream, response.stream)
        self._link = link
        self._body = b""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._body += chunk
            yield chunk

    async def aclose(self) -> None:
        request = self._response.request
        parts = {
            "request": self._shown(request.content, request.headers.get("content-type", "")),
            "response": self._shown(self._body, self._response.headers.get("content-type", "")),
        }
        self._link.note(f"OAuth: {describe(self._response)}", {name: part for name, part in parts.items() if part})
        await self._stream.aclose()

    def _shown(self, body: bytes, content_type: str) -> object:
        text = body.decode(errors="replace")
        fields = dict(parse_qsl(text)) if "x-www-form-urlencoded" in content_type else None
        with suppress(ValueError, RecursionError):
            fields = json.loads(text)
        if not isinstance(fields, dict):
            return self._link.excerpt(text, EXCERPT) if self._response.is_error else ""
        for name in fields.keys() & _SECRETS:
            self._link.config.secrets.add(str(fields[name] or ""))
        return fields | {name: MASK for name in (*_SECRETS, *_USED_ONCE) if fields.get(name)}
