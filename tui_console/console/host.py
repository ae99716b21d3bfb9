"""What tools may ask of the console."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack

from tui_console.chat.asker import Asker
from tui_console.chat.events import Exchange
from tui_console.console.events import FormAnswered
from tui_console.models.protocol import Message, ModelError, Request, ToolRequest
from tui_console.secrets.arguments import learn_and_mask, without_secret_defaults
from tui_console.tools.call import Call
from tui_console.tools.host import Elicited, HostError, Prompt, SamplingMessage, SamplingRequest, ToolUse
from tui_console.tools.schema import passwords
from tui_console.tools.tool import Json
from tui_console.tools.toolbox import Toolbox

NO_LANGUAGE_MODEL = (
    "This needs a language model, and the built-in model is not one. "
    "Set a provider's key such as OPENAI_API_KEY, start Ollama, or pass --model."
)


class ConsoleHost:
    def __init__(
        self, toolbox: Toolbox, asker: Asker, embed: Callable[[Sequence[str]], Awaitable[list[list[float]]]]
    ) -> None:
        self._toolbox = toolbox
        self._asker = asker
        self._embed = embed
        self._secrets = toolbox.config.secrets

    async def chosen_model(self) -> str:
        try:
            return (await self._asker.model()).name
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
        messages = [_to_message(message) for message in request.messages]
        try:
            reply = await self._asker.ask(
                Request(request.system, messages, request.tools, request.max_tokens), Exchange("", call, aside=True)
            )
        except ModelError as error:
            raise HostError(str(error)) from error
        uses = tuple(ToolUse(use.id, use.tool, use.arguments) for use in reply.message.calls if not use.problem)
        return SamplingMessage("assistant", reply.message.text, uses, cut_off=reply.cut_off)

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return await self._embed(texts)

    async def confirm(self, question: str, call: Call | None, every_time: bool = False) -> bool:
        return await self._toolbox.consent.confirm(self._secrets.mask(question), call, every_time)

    async def elicit(self, source: str, message: str, schema: Json) -> Elicited:
        user = self._toolbox.consent.user
        with ExitStack() as waiting:
            for call in self._toolbox.running_in(source):
                waiting.enter_context(call.waiting_for_user())
            answer = await user.elicit(
                source, self._secrets.mask(message), without_secret_defaults(schema, self._secrets)
            )
        content = answer.content or {}
        shown = learn_and_mask(self._secrets, content, set(passwords(content, schema)))
        self._toolbox.events.emit(FormAnswered(source, Elicited(answer.action, shown)))
        return answer

    def open_url(self, source: str, url: str) -> None:
        self._toolbox.consent.user.open_url(source, url)


def _to_message(message: SamplingMessage) -> Message:
    calls = tuple(ToolRequest(use.id, use.tool, use.arguments) for use in message.calls)
    return Message(message.role, message.text, calls, message.call_id, message.failed, message.images)
