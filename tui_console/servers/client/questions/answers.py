"""Answers a server's requests for sampling, elicitation and roots."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from mcp import types

from tui_console.base.paths import resolve_path
from tui_console.config.tables.server import Capability
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.fields import Fields
from tui_console.servers.client.questions.sampling import sample
from tui_console.servers.errors import ServerError
from tui_console.tools.call import Call
from tui_console.tools.schema import defaults
from tui_console.tools.tool import Json


class Answers:
    def __init__(self, context: ConnectionContext) -> None:
        self._context = context

    async def answer(self, method: str, params: Json, call: Call | None) -> Json:
        """Give the result for a request of the server's. Raises ServerError to refuse it."""
        fields = Fields(params)
        match method:
            case "ping":
                return {}
            case "roots/list":
                self._require("roots")
                return {"roots": [{"uri": folder.as_uri(), "name": folder.name} for folder in self._roots()]}
            case "elicitation/create" if params.get("mode") == "url":
                return {"action": "accept" if await self.open_page(fields, call) else "decline"}
            case "elicitation/create":
                self._require("elicitation")
                return await self._fill_form(fields)
            case "sampling/createMessage":
                self._require("sampling.tools" if params.get("tools") else "sampling")
                with self._context.clock.paused():
                    return await sample(self._context, fields, call)
        raise ServerError(f"Method not found: {method}", code=types.METHOD_NOT_FOUND)

    async def open_page(self, page: Fields, call: Call | None) -> bool:
        """Open a web page for the server, if the user agrees."""
        self._require("elicitation.url")
        url, name = page.get("url", str), self._context.source.name
        if urlsplit(url).scheme not in ("http", "https"):
            return False
        if agreed := await self._confirm(f"{name} wants to open {url}\n\n{page.get('message', str)}", call):
            self._context.host.open_url(name, url)
        return agreed

    async def is_done_with(self, page: Fields, call: Call | None) -> bool:
        """Wait for the user to finish on a page that is open, or to give up."""
        waiting = f"{self._context.source.name} is waiting for you at {page.get('url', str)}"
        return await self._confirm(f"{waiting}\n\nAre you done there? Answer no to cancel.", call)

    async def _confirm(self, question: str, call: Call | None) -> bool:
        with self._context.clock.paused():
            return await self._context.host.confirm(question, call, every_time=True)

    async def _fill_form(self, request: Fields) -> Json:
        context, schema = self._context, request.get("requestedSchema", dict)
        try:
            with context.clock.paused():
                answer = await context.host.elicit(context.source.name, request.get("message", str), schema)
        except Exception as error:  # the library would say only "Internal server error"
            context.log(message := f"The console could not answer the form: {error!r}")
            raise ServerError(message) from error
        if answer.action != "accept":
            return {"action": answer.action}
        content = defaults(schema) | (answer.content or {})
        return {"action": "accept", "content": {name: value for name, value in content.items() if value is not None}}

    def _require(self, capability: Capability) -> None:
        if not any(declared.startswith(capability) for declared in self._context.settings.capabilities):
            message = f"The server asked for {capability}, which is not among the client's capabilities."
            raise ServerError(message, kind="protocol", code=types.METHOD_NOT_FOUND)

    def _roots(self) -> list[Path]:
        """List the roots. File servers let them replace the folders in their command, so those are preferred."""
        context = self._context
        if context.settings.roots is not None:
            return [resolve_path(text, context.base).resolve() for text in context.settings.roots]
        named = [context.cwd / word for word in map(os.path.expanduser, context.settings.args) if word]
        return [folder.resolve() for folder in list(filter(os.path.isdir, named)) or [context.config.options.folder]]
