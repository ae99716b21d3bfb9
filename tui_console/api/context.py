"""Lets a running tool talk to the console."""

from collections.abc import Awaitable, Callable, Coroutine, Generator, Sequence
from typing import Any, NamedTuple

from tui_console.api import requests


class ConsoleFiles(NamedTuple):
    """The files and folders that steer the console, as absolute paths. Some may not exist yet."""

    settings: list[str]
    code: list[str]


class Context:
    """A parameter of this type is filled in by the console and hidden from the model.

    Its requests raise ToolError when the console cannot do what is asked.
    """

    def __init__(
        self,
        request: Callable[[requests.ContextRequest], Awaitable[Any]],
        report: Callable[[float, float | None, str], object],
    ) -> None:
        self._request = request
        self._report = report
        self.cancelled = False
        """Whether the user has cancelled the call."""

    async def ask_model(self, prompt: str, *, system: str = "", max_tokens: int | None = None) -> str:
        """Ask the current model, without the chat's history or tools."""
        return str(await self._request(requests.AskModel(str(prompt), system, max_tokens)))

    async def model_name(self) -> str:
        """Give the name of the model that `ask_model` would ask. "builtin" is not a language model."""
        return str(await self._request(requests.GetModelName()))

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """Give one vector of length 1 for each text."""
        if isinstance(texts, str):
            raise TypeError("embed takes a list of texts")
        return list(await self._request(requests.Embed(list(texts))))

    def confirm(self, question: str, *, every_time: bool = False) -> Coroutine[Any, Any, bool]:
        """Ask the user. Yes without asking if they approved this call or said "always", unless `every_time`."""

        async def ask() -> bool:
            return bool(await self._request(requests.Confirm(str(question), every_time)))

        return _Question(ask())

    async def console_files(self) -> ConsoleFiles:
        """List the paths that a tool which reads or writes files should be careful with."""
        return ConsoleFiles(*await self._request(requests.GetConsoleFiles()))

    async def console_pid(self) -> int:
        """Give the id of the console's process. Its plugins and local servers descend from it."""
        return int(await self._request(requests.GetConsolePid()))

    def progress(self, done: float, total: float | None = None, message: str = "") -> None:
        """Show how far the call has come. Safe from any thread."""
        self._report(float(done), None if total is None else float(total), str(message))


class _Question(Coroutine[Any, Any, bool]):
    """A coroutine that refuses to be a condition. A plain one is true, so a forgotten `await` would read as yes."""

    def __init__(self, asking: Coroutine[Any, Any, bool]) -> None:
        self._asking = asking

    def __bool__(self) -> bool:
        self._asking.close()
        raise TypeError("ctx.confirm(...) must be awaited, in a tool defined with `async def`")

    def __await__(self) -> Generator[Any, None, bool]:
        return self._asking.__await__()

    def send(self, value: Any) -> Any:
        return self._asking.send(value)

    def throw(self, *error: Any) -> Any:
        return self._asking.throw(*error)

    def close(self) -> None:
        self._asking.close()
