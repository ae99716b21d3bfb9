"""Follows a call that the server runs as a task, to its result. Cancelling the call cancels the task."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from tui_console.servers.client.fields import Fields
from tui_console.servers.client.messages import rpc_error
from tui_console.servers.client.questions.rounds import Rounds, pauses
from tui_console.servers.client.session import Session
from tui_console.servers.client.wire import Answer
from tui_console.servers.errors import ServerError

USUAL_INTERVAL = 1.0
"""The seconds between polls, where the server suggests none."""
GOODBYE = 1.0
"""How long a cancelled call waits for the server to take note."""
_RUNNING = ("working", "input_required")


def created_task(result: Fields, is_stateless: bool) -> Fields | None:
    """Give the task, if a call's result announces one."""
    if is_stateless:
        return result if result.value("resultType") == "task" else None
    task = result.within("task")
    return task if task.has("taskId") and task.has("status") else None


class Task:
    """`on_status` hears the task's message after each poll. Polls are at most `longest_pause` seconds apart."""

    def __init__(self, session: Session, state: Fields, on_status: Callable[[str], None], longest_pause: float) -> None:
        self._session = session
        self._state = state
        self._on_status = on_status
        self._params = {"taskId": state.get("taskId", str)}
        interval = state.value("pollIntervalMs" if session.is_stateless else "pollInterval")
        suggested = interval / 1000 if isinstance(interval, int | float) and interval > 0 else USUAL_INTERVAL
        self._pauses = pauses(min(suggested, longest_pause))

    async def result(self, rounds: Rounds) -> Answer:
        try:
            return await (self._inline_result(rounds) if self._session.is_stateless else self._fetched_result())
        except (asyncio.CancelledError, ServerError):
            if self._status in _RUNNING:
                with suppress(ServerError, TimeoutError):
                    async with asyncio.timeout(GOODBYE):
                        await self._session.request("tasks/cancel", self._params)
            raise

    @property
    def _status(self) -> str:
        return self._state.get("status", str)

    async def _inline_result(self, rounds: Rounds) -> Answer:
        """Follow a task of 2026-07-28, whose polls bring its questions, and in the end its result."""
        answered: set[str] = set()
        while True:
            answer = await self._poll()
            questions = self._state.get("inputRequests", dict) if self._status == "input_required" else {}
            if new := {key: question for key, question in questions.items() if key not in answered}:
                answered.update(new)
                responses = await rounds.respond(new)
                await self._session.request("tasks/update", self._params | {"inputResponses": responses})
            elif self._status == "completed":
                return answer._replace(result=self._state.value("result"))
            elif self._status not in _RUNNING:
                raise rpc_error(error) if (error := self._state.value("error")) else self._failure()

    async def _fetched_result(self) -> Answer:
        """Follow a task of 2025-11-25, whose questions arrive while `tasks/result` waits for its end."""
        await self._poll_while("working")
        if self._status == "cancelled":
            raise self._failure()
        polling = asyncio.create_task(self._keep_polling())
        try:
            answer = await self._session.request("tasks/result", self._params)
        except ServerError as error:
            if self._status == "failed" and self._state.get("statusMessage", str):
                raise self._failure(str(error)) from error
            raise
        finally:
            polling.cancel()
        if self._status == "failed" and isinstance(answer.result, dict):
            return answer._replace(result=answer.result | {"isError": True})
        return answer

    async def _keep_polling(self) -> None:
        with suppress(ServerError):
            await self._poll_while(*_RUNNING)

    async def _poll_while(self, *statuses: str) -> None:
        while self._status in statuses:
            await self._poll()

    async def _poll(self) -> Answer:
        self._on_status(self._state.get("statusMessage", str))
        await asyncio.sleep(next(self._pauses))
        answer = await self._session.request("tasks/get", self._params)
        self._state = Fields(answer.result)
        return answer

    def _failure(self, detail: str = "") -> ServerError:
        how = {"failed": "failed", "cancelled": "was cancelled by the server"}.get(self._status)
        message = f"The task {how or f'has the unknown status {self._status!r}'}."
        return ServerError(f"{message} {self._state.get('statusMessage', str)}".rstrip(), detail, "refused")
