"""Running a call again: by hand, or each time that its source reloads."""

import asyncio
from dataclasses import dataclass, field

from tui_console.base.errors import UserError
from tui_console.console.diff import diff
from tui_console.console.events import Reran
from tui_console.tools.call import Call
from tui_console.tools.events import Event, Notice, SourceChanged
from tui_console.tools.tool import Json
from tui_console.tools.toolbox import Toolbox, UnknownToolError


@dataclass(eq=False)
class Pin:
    """A call that reruns whenever its source reloads."""

    call: Call
    """Its latest run."""
    accepted: Call
    """The run whose result the user has last agreed to."""
    is_approved: bool = False
    """Its tool may change things, and the user has agreed to its reruns."""
    is_restored: bool = False
    """It comes from an earlier run of the console, and has not run in this one."""
    changes: list[str] = field(default_factory=list)
    """The diff of the latest result against the accepted one."""


@dataclass(frozen=True)
class PinsChanged(Event):
    """A pin came or went, began or ended a run, or had its result accepted."""


class Reruns:
    def __init__(self, toolbox: Toolbox) -> None:
        self.pinned: list[Pin] = []
        self._toolbox = toolbox
        self._running: dict[Pin, asyncio.Task[None]] = {}
        toolbox.events.subscribe(self._on_event)

    @property
    def running(self) -> list[asyncio.Task[None]]:
        return [task for task in self._running.values() if not task.done()]

    def pin_of(self, call: Call) -> Pin | None:
        return next((pin for pin in self.pinned if call in (pin.call, pin.accepted)), None)

    async def rerun(self, earlier: Call, arguments: Json | None = None, is_unchecked: bool = False) -> Call:
        """Run a call again, with other arguments if given. A pin moves on to the new call."""
        if arguments is None and earlier.lacks_secrets:
            raise UserError("This call was saved without its secret. Edit its arguments to run it again.")
        pin = self.pin_of(earlier)
        is_same = arguments is None or arguments == earlier.sent
        is_unchecked |= arguments is None and earlier.is_unchecked
        call = self._toolbox.begin(
            earlier.tool, earlier.sent if arguments is None else arguments, is_unchecked=is_unchecked
        )
        if pin:
            pin.call = call
            pin.is_restored = False
            pin.is_approved = call.approved = pin.is_approved and is_same
            self._toolbox.events.emit(PinsChanged())
        await self._toolbox.run(call)
        changes = await asyncio.to_thread(diff, earlier.result, call.result)
        if pin:
            if call.arguments != pin.accepted.arguments or pin.accepted.state not in ("ok", "failed", "invalid"):
                pin.accepted = call  # there is nothing to compare it with
            pin.changes = await asyncio.to_thread(diff, pin.accepted.result, call.result)
            self._toolbox.events.emit(PinsChanged())
        self._toolbox.events.emit(Reran(call, changes))
        return call

    async def toggle_pin(self, call: Call) -> None:
        if pin := self.pin_of(call):
            self.pinned.remove(pin)
        else:
            is_risky = await self._is_risky(call)
            if not is_risky or await self._may_rerun(call):
                self.pinned.append(Pin(call, call, is_approved=is_risky))
        self._toolbox.events.emit(PinsChanged())

    def accept(self, call: Call) -> None:
        """Compare a pin's later results with its latest one."""
        pin = self.pin_of(call)
        if not pin or not pin.changes or not pin.call.result:
            raise UserError("Choose a pinned call whose result has changed first.")
        pin.accepted = pin.call
        pin.changes = []
        self._toolbox.events.emit(PinsChanged())

    def restore(self, call: Call) -> None:
        """Pin a stored call. Starting the console runs nothing, so it waits for the next reload."""
        self.pinned.append(Pin(call, call, is_restored=True))
        self._toolbox.events.emit(PinsChanged())

    async def close(self) -> None:
        self.pinned.clear()
        for task in self.running:
            task.cancel()
        await asyncio.gather(*self.running, return_exceptions=True)

    def _on_event(self, event: Event) -> None:
        if isinstance(event, SourceChanged) and event.renewed:
            for pin in self.pinned:
                if pin.call.tool.startswith(f"{event.name}."):
                    self._start(pin)

    def _start(self, pin: Pin) -> None:
        self._running = {other: task for other, task in self._running.items() if not task.done()}
        if outdated := self._running.get(pin):
            outdated.cancel()
        if not pin.call.lacks_secrets:  # such a pin waits until the user reruns it, and types the secret
            self._running[pin] = asyncio.create_task(self._rerun_pinned(pin))

    async def _rerun_pinned(self, pin: Pin) -> None:
        try:
            if pin.is_restored and await self._is_risky(pin.call):  # an approval lasts for one run of the console
                pin.is_approved = await self._may_rerun(pin.call)
                if not pin.is_approved:
                    raise UserError("You did not agree to its reruns.")
            if not pin.is_approved and self._toolbox.find(pin.call.tool).needs_approval:
                raise UserError("It needs approval now; pin it again to give that.")
            await self.rerun(pin.call)
        except (UserError, UnknownToolError) as error:
            self.pinned = [other for other in self.pinned if other is not pin]
            self._toolbox.events.emit(Notice(f"{pin.call.tool} is no longer pinned. {error}", "warning"))
            self._toolbox.events.emit(PinsChanged())

    async def _is_risky(self, call: Call) -> bool:
        return (await self._toolbox.resolve(call.tool)).needs_approval or call.asked

    async def _may_rerun(self, call: Call) -> bool:
        question = f"{call.tool} may change things. Run it without asking each time that its source reloads?"
        return await self._toolbox.consent.confirm(question, None)
