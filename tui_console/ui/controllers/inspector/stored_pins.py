"""Keeps a folder's pins between runs. Each is stored as the lines that a saved chat has for its accepted call."""

import asyncio
import json
import zlib
from dataclasses import replace

from tui_console.base.files import Memory
from tui_console.chat import records
from tui_console.console.console import Console
from tui_console.console.reruns import PinsChanged
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, CallStarted, Event, SourceChanged
from tui_console.tools.tool import Json, Result
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.tasks import Tasks

LONGEST_KEPT = 50_000
"""Of a longer result, or one with images, only a checksum is stored."""


def _as_stored(result: Result) -> Result:
    if len(result.text) <= LONGEST_KEPT and not result.images:
        return result
    checksum = 0
    for part in (result.text, *(image.data for image in result.images)):
        checksum = zlib.crc32(part.encode(errors="replace"), checksum)
    return Result(f"A result that was too large to keep, with the checksum {checksum}.", failure=result.failure)


class StoredPins(Controller):
    def __init__(self, console: Console, tasks: Tasks) -> None:
        self._console = console
        self._tasks = tasks
        self._memory = Memory(f"pins-{records.VERSION}")
        self._folder = str(console.config.options.folder.resolve())
        self._waiting: list[Call] = []
        """The stored calls whose source has not loaded."""
        self._saved: dict[str, list[Json]] = {}
        """What this console has put into the file, or taken over from it, by the call's id."""
        tasks.spawn(self._load)

    def on_event(self, event: Event) -> None:
        if isinstance(event, SourceChanged) and self._waiting:
            self._tasks.soon(self._restore, 0)
        elif isinstance(event, PinsChanged):
            self._tasks.soon(self._save, 0.3)
        elif isinstance(event, CallEnded):
            self._recognise(event.call)

    async def close(self) -> None:
        await self._save()

    def _recognise(self, call: Call) -> None:
        """A rerun that gives the stored result takes its place, since a diff against a checksum would show a change."""
        pin = self._console.reruns.pin_of(call)
        if pin and pin.accepted.is_stored and call.result and _as_stored(call.result) == pin.accepted.result:
            pin.accepted = call

    def _load(self) -> None:
        lines = [json.dumps(line).encode() for pin in self._memory.get(self._folder, {}).values() for line in pin]
        self._waiting = [item for item in records.replay(lines)[0].transcript if isinstance(item, Call)]
        self._restore()

    def _restore(self) -> None:
        loaded = {tool.id for tool in self._console.toolbox.tools}
        for call in [call for call in self._waiting if call.tool in loaded]:
            self._waiting.remove(call)
            self._saved[call.id] = []
            self._console.reruns.restore(call)

    async def _save(self) -> None:
        before = self._saved
        self._saved = now = {pin.accepted.id: self._lines(pin.accepted) for pin in self._console.reruns.pinned}

        def merge(stored: Json) -> Json | None:
            return {key: lines for key, lines in stored.items() if key not in before} | now or None

        if now != before:
            await asyncio.to_thread(self._memory.update, self._folder, merge, {})

    def _lines(self, call: Call) -> list[Json]:
        events: list[Event] = [CallStarted(call)]
        if call.result:
            events.append(CallEnded(replace(call, result=_as_stored(call.result))))
        return [self._console.config.secrets.mask(records.to_record(event) or {}, "file") for event in events]
