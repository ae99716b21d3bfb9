"""Sends a request again and again, each time with what the server asked for, until it has its answer."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator

from mcp import types

from tui_console.servers.client.fields import Fields
from tui_console.servers.client.questions.answers import Answers
from tui_console.servers.client.wire import Answer
from tui_console.servers.errors import ServerError, UnansweredError
from tui_console.tools.call import Call
from tui_console.tools.tool import Json

MAX_QUESTIONS = 30
"""How many things a server may ask before it answers one request."""
FIRST_PAUSE, LONGEST_PAUSE = 0.05, 1.0


def pauses(longest: float) -> Iterator[float]:
    """Yield waits between polls that start short, so that quick work is seen to be done at once."""
    pause = FIRST_PAUSE
    while True:
        yield min(pause, longest)
        pause = min(2 * pause, 1e6)


class Rounds:
    """The questions of one request. A server that only waits is asked again for up to `patience` seconds."""

    def __init__(self, answers: Answers, call: Call | None, patience: float) -> None:
        self._answers = answers
        self._call = call
        self._patience = patience
        self._waited = 0.0
        self._pauses = pauses(LONGEST_PAUSE)
        self._questions = 0
        self._opened: dict[tuple[str, str], Fields] = {}
        """The pages that the user went to, by the key and the message of the question. A URL may change each round."""
        self._refused: set[tuple[str, str]] = set()

    async def run(self, send: Callable[[Json], Awaitable[Answer]]) -> Answer:
        """Get the final answer. `send` makes the request, with the given params added."""
        added: Json = {}
        while True:
            try:
                answer = await send(added)
            except ServerError as error:
                if error.code != types.URL_ELICITATION_REQUIRED or not await self._visit_first(error):
                    raise
                continue
            result = Fields(answer.result)
            if result.value("resultType") != "input_required":
                return answer
            state = result.value("requestState")
            added = {} if state is None else {"requestState": state}
            if questions := result.get("inputRequests", dict):
                added["inputResponses"] = await self.respond(questions)
            elif not await self._wait(next(reversed(self._opened.values()), None)):
                raise _cancelled()

    async def respond(self, questions: Json) -> Json:
        """Give the responses to some `inputRequests`."""
        responses = {}
        for key in questions:
            question = Fields(questions).within(key)
            method, params = question.get("method", str), question.within("params")
            if method == "elicitation/create" and params.data.get("mode") == "url":
                responses[key] = {"action": await self._visit(key, params)}
            else:
                self._count()
                responses[key] = await self._answers.answer(method, params.data, self._call)
        return responses

    async def _visit(self, key: str, page: Fields) -> str:
        """Open a page the first time that the server asks for it. After that, wait for the user to be done."""
        question = key, page.get("message", str)
        if question in self._refused:
            raise _cancelled()
        if question in self._opened:
            action = "accept" if await self._wait(page) else "cancel"
        else:
            self._count()
            action = "accept" if await self._answers.open_page(page, self._call) else "decline"
        if action == "accept":
            self._opened[question] = page
        else:
            self._refused.add(question)
        return action

    async def _visit_first(self, refusal: ServerError) -> bool:
        """Visit the pages that a server of 2025-11-25 demands in a refusal. Return whether all were visited."""
        pages = Fields(refusal.data).each("elicitations")
        for page in pages:
            is_new = ("", page.get("message", str)) not in self._opened
            if await self._visit("", page) != "accept" or (is_new and not await self._wait(page)):
                return False
        return bool(pages)

    async def _wait(self, page: Fields | None) -> bool:
        """Let time pass, until the user is done where a page is open. Returns whether to go on."""
        if self._waited > self._patience:
            message = f"Timed out: the server was still waiting after {self._patience:g} s."
            raise UnansweredError(message, kind="timeout")
        if page and not await self._answers.is_done_with(page, self._call):
            return False
        await asyncio.sleep(pause := next(self._pauses))
        self._waited += pause
        return True

    def _count(self) -> None:
        self._questions += 1
        if self._questions > MAX_QUESTIONS:
            raise ServerError(f"The server asked over {MAX_QUESTIONS} questions for one request.", kind="protocol")


def _cancelled() -> ServerError:
    return ServerError(
        "Cancelled: the server needs a visit to its page, which the user did not finish.", kind="refused"
    )
