"""What tools may ask of the console."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack

from tui_console.chat.asker import Asker
from tui_console.chat.events import Exchange
from tui_console.console.events import FormAnswered
from tui_console.models.protocol import ModelError
from tui_console.secrets.arguments import learn_and_mask, without_secret_defaults
from tui_console.tools.call import Call
from tui_console.tools.host import Elicited, HostError
from tui_console.tools.messages import Reply, Request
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

    async def ask_model(self, request: Request, call: Call | None) -> Reply:
        if await self.chosen_model() == "builtin":
            raise HostError(NO_LANGUAGE_MODEL)
        try:
            return await self._asker.ask(request, Exchange("", call, aside=True))
        except ModelError as error:
            raise HostError(str(error)) from error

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
