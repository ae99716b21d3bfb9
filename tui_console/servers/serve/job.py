"""Runs one call that a client has made, and queues what the client should hear of it."""

import asyncio
from dataclasses import replace

from tui_console.servers.serve.client_user import ClientUser, Question
from tui_console.tools.call import Progress
from tui_console.tools.events import CallUpdated, Event
from tui_console.tools.tool import Json, Tool
from tui_console.tools.toolbox import Toolbox, masks_in

SMALL_STEP = 0.001


class Job:
    """A running call. Its question may outlast the request that began it."""

    def __init__(self, toolbox: Toolbox, user: ClientUser, tool: Tool, arguments: Json) -> None:
        self.call = toolbox.begin(tool.id, arguments)
        self.news: asyncio.Queue[Question | Progress | None] = asyncio.Queue()
        """What the client should hear next; None is the end."""
        self._reported: Progress | None = None
        self._sent: Progress | None = None
        self.task = asyncio.create_task(self._run(toolbox, user))

    async def _run(self, toolbox: Toolbox, user: ClientUser) -> None:
        unsubscribe = toolbox.events.subscribe(self._notice)
        user.routes[self.call] = self.news.put_nowait
        try:
            if problems := masks_in(self.call.sent):
                toolbox.refuse(self.call, "; ".join(problems))
            else:
                await toolbox.run(self.call)
        finally:
            del user.routes[self.call]
            unsubscribe()
            self.news.put_nowait(None)

    def _notice(self, event: Event) -> None:
        progress = self.call.progress
        if isinstance(event, CallUpdated) and progress and progress != self._reported:
            self._reported = progress
            if rising := _rising(self._sent, progress):
                self._sent = rising
                self.news.put_nowait(rising)


def _rising(last: Progress | None, progress: Progress) -> Progress | None:
    """Make a report rise, as MCP demands. One that does not is dropped, unless it has something new to say."""
    if last is None or progress.done > last.done:
        return progress
    if not progress.message or progress.message == last.message:
        return None
    done = round(last.done + SMALL_STEP, 6)
    return replace(progress, done=done, total=progress.total if (progress.total or 0) >= done else None)
