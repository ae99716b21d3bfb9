"""Running a call again: by hand, or each time that its source reloads."""

import asyncio

from tui_console.base.errors import UserError
from tui_console.console.diff import diff
from tui_console.console.events import Reran
from tui_console.tools.call import Call
from tui_console.tools.events import CallUpdated, Event, Notice, SourceChanged
from tui_console.tools.tool import Json
from tui_console.tools.toolbox import Toolbox, UnknownToolError


class Reruns:
    def __init__(self, toolbox: Toolbox) -> None:
        self.pinned: dict[Call, bool] = {}
        """The latest run of each pinned call, and whether the user has approved its reruns."""
        self._toolbox = toolbox
        self._running: dict[Call, asyncio.Task[None]] = {}
        toolbox.events.subscribe(self._on_event)

    async def rerun(self, earlier: Call, arguments: Json | None = None) -> Call:
        """Run a call again, with other arguments if given. A pin moves on to the new call."""
        if arguments is None and earlier.lacks_secrets:
            raise UserError("This call was saved without its secret. Edit its arguments to run it again.")
        call = self._toolbox.begin(earlier.tool, earlier.sent if arguments is None else arguments)
        call.approved = arguments is None and self.pinned.get(earlier, False)
        approved = call.approved
        await self._toolbox.run(call)
        if earlier in self.pinned:
            self.pinned[call] = self.pinned.pop(earlier) and approved
        self._toolbox.events.emit(Reran(call, await asyncio.to_thread(diff, earlier.result, call.result)))
        return call

    async def toggle_pin(self, call: Call) -> None:
        if call in self.pinned:
            del self.pinned[call]
        else:
            risky = (await self._toolbox.resolve(call.tool)).needs_approval or call.asked
            question = f"{call.tool} may change things. Run it without asking each time that its source reloads?"
            if not risky or await self._toolbox.consent.confirm(question, None):
                self.pinned[call] = risky
        self._toolbox.events.emit(CallUpdated(call))

    @property
    def running(self) -> list[asyncio.Task[None]]:
        return [task for task in self._running.values() if not task.done()]

    async def close(self) -> None:
        self.pinned.clear()
        for task in self.running:
            task.cancel()
        await asyncio.gather(*self.running, return_exceptions=True)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, SourceChanged) and event.renewed:
            self._running = {call: task for call, task in self._running.items() if not task.done()}
            for call in [call for call in self.pinned if call.tool.startswith(f"{event.name}.")]:
                if outdated := self._running.get(call):
                    outdated.cancel()
                self._running[call] = asyncio.create_task(self._rerun_pinned(call))

    async def _rerun_pinned(self, call: Call) -> None:
        try:
            if not self.pinned.get(call) and self._toolbox.find(call.tool).needs_approval:
                raise UserError("It needs approval now; pin it again to give that.")
            await self.rerun(call)
        except (UserError, UnknownToolError) as error:
            self.pinned.pop(call, None)
            self._toolbox.events.emit(Notice(f"{call.tool} is no longer pinned. {error}", "warning"))
            self._toolbox.events.emit(CallUpdated(call))
