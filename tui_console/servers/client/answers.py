"""What the console says when a server asks it something: sampling, elicitation and roots."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from mcp import types
from mcp.client import ClientRequestContext
from pydantic import ValidationError

from tui_console.config.tables.section import resolve_path
from tui_console.servers.client.content import message_text
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.client.failures import first_fault
from tui_console.tools.host import HostError, Prompt
from tui_console.tools.schema import defaults

USER_REFUSED = -1
"""The error code that the specification uses for it."""
CANNOT_SAMPLE = (
    "Sampling needs a language model, and the built-in model is not one. "
    "Set a provider's key, start Ollama, or pass --model."
)


class Answers:
    def __init__(self, link: ConnectionContext) -> None:
        self._link, self._host, self._name = link, link.host, link.source.name

    async def sample(
        self, context: ClientRequestContext, params: types.CreateMessageRequestParams
    ) -> types.CreateMessageResult | types.ErrorData:
        mask, call = self._link.config.secrets.mask, self._link.call
        messages = [(message.role, message_text(message.content)) for message in params.messages]
        prompt = Prompt(messages, mask(params.system_prompt or ""), params.max_tokens)
        shown = "\n".join(f"{role}: {text}" for role, text in [("system", prompt.system), *messages] if text)
        with self._link.clock.paused():
            try:
                model = await self._host.chosen_model()
                if model == "builtin":
                    raise HostError(CANNOT_SAMPLE)
                question = f"{self._name} wants to send this to {model}:\n\n{shown}"
                if not await self._host.confirm(question, call, every_time=True):
                    return types.ErrorData(code=USER_REFUSED, message="The user did not allow this sampling request.")
                text = await self._host.ask_model(prompt, call)
            except HostError as error:
                return types.ErrorData(code=types.INTERNAL_ERROR, message=mask(str(error)))
        content = types.TextContent(text=text)
        return types.CreateMessageResult(role="assistant", content=content, model=model)

    async def elicit(
        self, context: ClientRequestContext, params: types.ElicitRequestParams
    ) -> types.ElicitResult | types.ErrorData:
        try:
            return await self._elicit(params)
        except Exception as error:  # the library would send only its text, which may be empty or hold a secret
            cause = first_fault(error) if isinstance(error, ValidationError) else repr(error)
            message = self._link.config.secrets.mask(f"The console could not answer the form: {cause}")
            self._link.log(message)
            return types.ErrorData(code=types.INTERNAL_ERROR, message=message)

    async def _elicit(self, params: types.ElicitRequestParams) -> types.ElicitResult:
        with self._link.clock.paused():
            if isinstance(params, types.ElicitRequestURLParams):
                return types.ElicitResult(action="accept" if await self.visit(params) else "decline")
            schema = params.requested_schema
            answer = await self._host.elicit(self._name, params.message, schema)
        if answer.action != "accept":
            return types.ElicitResult(action=answer.action)
        content = {
            name: value for name, value in (defaults(schema) | (answer.content or {})).items() if value is not None
        }
        return types.ElicitResult(action="accept", content=content)

    async def visit(self, page: types.ElicitRequestURLParams) -> bool:
        """Open a web page for the server, if the user agrees."""
        question = f"{self._name} wants to open {page.url}\n\n{page.message}"
        is_web = urlsplit(page.url).scheme in ("http", "https")
        if agreed := is_web and await self._host.confirm(question, self._link.call, every_time=True):
            self._host.open_url(self._name, page.url)
        return agreed

    async def roots(self, context: ClientRequestContext) -> types.ListRootsResult:
        folders = [folder.resolve() for folder in self._roots()]
        return types.ListRootsResult.model_validate({"roots": [{"uri": f.as_uri(), "name": f.name} for f in folders]})

    def _roots(self) -> list[Path]:
        """File servers let roots replace the folders in their command, so those come before the working folder."""
        link = self._link
        if link.settings.roots is not None:
            return [resolve_path(text, link.base) for text in link.settings.roots]
        named = [link.cwd / word for word in map(os.path.expanduser, link.settings.args) if word]
        return list(filter(os.path.isdir, named)) or [link.config.options.folder]
