"""Puts each request of a sign-in into the wire log, with what was sent and answered, but none of its secrets."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any, cast
from urllib.parse import parse_qsl

import httpx2

from tui_console.base import http
from tui_console.secrets.masking import MASK
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.transports.exchanges import describe
from tui_console.tools.tool import Json

EXCERPT = 2000
"""How many characters are kept of a body that is not JSON."""
_SECRETS = ("access_token", "refresh_token", "id_token", "registration_access_token", "client_secret", "token")
_USED_ONCE = ("code", "code_verifier", "client_assertion")


class LoggedClient(httpx2.AsyncClient):
    """`on_issuer` hears the name that a provider gives itself in its metadata."""

    def __init__(self, context: ConnectionContext, on_issuer: Callable[[str], None]) -> None:
        super().__init__(**http.options(None, context.config.env))
        self._context = context
        self._on_issuer = on_issuer

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        response.stream = _Copied(response, self._note)
        return response

    def _note(self, response: httpx2.Response, body: bytes) -> None:
        request = response.request
        asked, answered = self._fields(request.content, request.headers), self._fields(body, response.headers)
        if "issuer" in answered:
            self._on_issuer(str(answered["issuer"]))
        text = self._context.excerpt(body.decode(errors="replace"), EXCERPT) if response.is_error else ""
        parts = {"request": asked, "response": answered or text}
        self._context.note(f"OAuth: {describe(response)}", {name: part for name, part in parts.items() if part})

    def _fields(self, body: bytes, headers: httpx2.Headers) -> Json:
        """Read the fields of a form or of a JSON object, with their secrets learned and masked."""
        text = body.decode(errors="replace")
        fields = dict(parse_qsl(text)) if "x-www-form-urlencoded" in headers.get("content-type", "") else None
        with suppress(ValueError, RecursionError):
            fields = json.loads(text)
        if not isinstance(fields, dict):
            return {}
        for name in fields.keys() & _SECRETS:
            self._context.config.secrets.add(str(fields[name] or ""))
        return fields | {name: MASK for name in (*_SECRETS, *_USED_ONCE) if fields.get(name)}


class _Copied(httpx2.AsyncByteStream):
    """Keeps as much of a body as the library reads, and hands that over when it is closed."""

    def __init__(self, response: httpx2.Response, on_close: Callable[[httpx2.Response, bytes], None]) -> None:
        self._response = response
        self._stream = cast(httpx2.AsyncByteStream, response.stream)
        self._on_close = on_close
        self._body = b""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._body += chunk
            yield chunk

    async def aclose(self) -> None:
        self._on_close(self._response, self._body)
        await self._stream.aclose()
