"""What tools may ask of the console."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tui_console.chat.events import Exchange
from tui_console.console.events import FormAnswered
from tui_console.models.protocol import Message, ModelError, Request
from tui_console.secrets.masking import MASK, is_secret_name
from tui_console.tools.call import Call
from tui_console.tools.host import Elicited, HostError, Prompt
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
        messages = [Message(role, self._secrets.mask(text)) for role, text in prompt.messages]
        request = Request(prompt.system, messages, max_tokens=prompt.max_tokens)
        if await self.chosen_model() == "builtin":
            raise HostError(NO_LANGUAGE_MODEL)
        try:
            reply = await self._console.asker.ask(request, Exchange("", call, aside=True))
        except ModelError as error:
            raise HostError(str(error)) from error
        if reply.cut_off and prompt.max_tokens is None:
            raise HostError("The model's answer was cut off, at its limit of tokens or by a content filter.")
        return reply.message.text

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
