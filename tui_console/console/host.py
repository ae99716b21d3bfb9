"""What tools may ask of the console."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tui_console.chat.events import Exchange
from tui_console.console.events import FormAnswered
from tui_console.models.protocol import Message, ModelError, Request, ToolRequest
from tui_console.secrets.masking import MASK, is_secret_name
from tui_console.tools.call import Call
from tui_console.tools.host import Elicited, HostError, Prompt, SamplingMessage, SamplingRequest, ToolUse
from tui_console.tools.tool import Json

if TYPE_CHECKING:
    from tui_console.console.console import Console

NO_LANGUAGE_MODEL = (
    "This needs a language model, and the built-in model is not one. "
    "Set a provider's key such as OPENAI_API_KEY, start Ollama, or pass --model."
)


class ConsoleHost:
    def __init__(self, console: "Console") -> None:
        self._console = console
        self._secrets = console.config.secrets

    async def chosen_model(self) -> str:
        try:
            return (await self._console.model()).name
        except ModelError as error:
            raise HostError(str(error)) from error

    async def ask_model(self, prompt: Prompt, call: Call | None) -> str:
        messages = [SamplingMessage(role, text) for role, text in prompt.messages]
        reply = await self.sample(SamplingRequest(prompt.system, messages, max_tokens=prompt.max_tokens), call)
        if reply.cut_off and prompt.max_tokens is None:
            raise HostError("The model's answer was cut off, at its limit of tokens or by a content filter.")
        return reply.text

    async def sample(self, request: SamplingRequest, call: Call | None) -> SamplingMessage:
        if await self.chosen_model() == "builtin":
            raise HostError(NO_LANGUAGE_MODEL)
        messages = [_to_message(replace(m, text=self._secrets.mask(m.text))) for m in request.messages]
        try:
            reply = await self._console.asker.ask(
                Request(request.system, messages, request.tools, request.max_tokens), Exchange("", call, aside=True)
            )
        except ModelError as error:
            raise HostError(str(error)) from error
        uses = tuple(ToolUse(use.id, use.tool, use.arguments) for use in reply.message.calls if not use.problem)
        return SamplingMessage("assistant", reply.message.text, uses, cut_off=reply.cut_off)

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return await self._console.models.embedder.embed([self._secrets.mask(text) for text in texts])

    async def confirm(self, question: str, call: Call | None, every_time: bool = False) -> bool:
        return await self._console.consent.confirm(self._secrets.mask(question), call, every_time)

    async def elicit(self, source: str, message: str, schema: Json) -> Elicited:
        user = self._console.consent.user
        answer = await user.elicit(source, self._secrets.mask(message), self._secrets.mask_data(schema))
        self._secrets.learn(content := answer.content or {})
        self._console.toolbox.learn_passwords(content, schema)
        shown = {name: MASK if is_secret_name(name) and isinstance(v, str) else v for name, v in content.items()}
        self._console.events.emit(FormAnswered(source, Elicited(answer.action, self._secrets.mask_data(shown))))
        return answer

    def open_url(self, source: str, url: str) -> None:
        self._console.consent.user.open_url(source, url)


def _to_message(message: SamplingMessage) -> Message:
    calls = tuple(ToolRequest(use.id, use.tool, use.arguments) for use in message.calls)
    return Message(message.role, message.text, calls, message.call_id, message.failed, message.images)
