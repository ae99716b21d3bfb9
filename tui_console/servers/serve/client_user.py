"""Stands for the user of `serve`, who sits behind an MCP client."""

import asyncio
from collections.abc import Callable

from tui_console.tools.call import Call
from tui_console.tools.host import Answer, Elicited
from tui_console.tools.tool import Json


class Question:
    def __init__(self, text: str) -> None:
        self.text = text
        self.answer: asyncio.Future[bool] = asyncio.get_running_loop().create_future()

    def reply(self, yes: bool) -> None:
        if not self.answer.done():
            self.answer.set_result(yes)


class ClientUser:
    """Only plugins run here, and only by the client's calls, so `confirm` is all that can be asked."""

    def __init__(self) -> None:
        self.routes: dict[Call | None, Callable[[Question], None]] = {}
        """For each running call, the function that takes its questions."""

    async def confirm(self, question: str, call: Call | None, can_remember: bool) -> Answer:
        if call not in self.routes:
            return "no"
        self.routes[call](asked := Question(question))
        return "once" if await asked.answer else "no"

    async def approve(self, call: Call) -> tuple[Answer, Json]:
        return "no", call.sent

    async def elicit(self, source: str, message: str, schema: Json) -> Elicited:
        return Elicited("decline")

    def open_url(self, source: str, url: str) -> None:
        pass
