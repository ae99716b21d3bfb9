"""Chats on disk. Each is a private file that one console at a time appends to."""

import asyncio
import json
import os
import shutil
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from tui_console.base import paths
from tui_console.base.errors import UserError
from tui_console.base.files import Memory
from tui_console.base.text import brief, count, one_line
from tui_console.chat import records
from tui_console.chat.chat import Chat
from tui_console.chat.conversation import Conversation
from tui_console.chat.events import MessageAdded
from tui_console.secrets.masking import Secrets
from tui_console.tools.call import new_id
from tui_console.tools.events import CallStarted, Event, Events, Notice
from tui_console.tools.tool import Json


@dataclass(frozen=True)
class SavedChat:
    path: Path
    title: str
    changed: float


class SavedChats:
    """Saves the open chat as it happens, from its first message on."""

    def __init__(self, chat: Chat, events: Events, secrets: Secrets) -> None:
        self.folder = paths.user_data() / "chats"
        self.path: Path | None = None
        """The open chat's file."""
        self._chat, self._events, self._secrets = chat, events, secrets
        self._titles = Memory("chat-titles")
        self._file: IO[bytes] | None = None
        self._lock: FileLock | None = None
        self._failing = False
        self._writer = ThreadPoolExecutor(1)
        self._behind: Future[None] | None = None
        """The latest write that was left to the thread: a large one, or one that must not overtake such a one."""
        events.subscribe(self._save)

    def all(self) -> list[SavedChat]:
        """The latest first."""
        titles, found = self._titles.all(), []
        for path in self.folder.glob("*.jsonl"):
            with suppress(OSError):
                title = titles.get(path.stem) or _header(path).get("title") or path.stem
                found.append(SavedChat(path, title, path.stat().st_mtime))
        return sorted(found, key=lambda saved: saved.changed, reverse=True)

    async def start_new(self) -> None:
        await self._chat.open(Conversation())
        self.close()

    async def resume(self, path: Path) -> None:
        """Go on with a saved chat, or with a copy if another console has it open."""
        if path == self.path:
            return
        try:
            if _header(path).get("version", records.VERSION) > records.VERSION:
                raise UserError(f"{path} was saved by a newer tuiconsole. Upgrade to open it.")
            lines = path.read_bytes().splitlines()
            conversation, damaged = await asyncio.to_thread(records.replay, [line for line in lines if line])
            await self._chat.open(conversation)
            self.close()
            try:
                self._attach(path)
            except Timeout:
                self._attach(Path(shutil.copy(path, self._new_path())))
                self._events.emit(Notice("Another console has this chat open, so this one goes on with a copy."))
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}") from error
        if damaged:
            self._events.emit(Notice(f"{path}: skipped {count(damaged, 'line')} that could not be read.", "warning"))

    def rename(self, path: Path, title: str) -> None:
        self._titles.set(path.stem, self._secrets.mask(title))

    async def delete(self, path: Path) -> None:
        if path == self.path:
            await self.start_new()
        try:
            with _lock_for(path):
                path.unlink(missing_ok=True)
        except Timeout as error:
            raise UserError("Another console has this chat open.") from error
        path.with_suffix(".lock").unlink(missing_ok=True)
        self._titles.set(path.stem, None)

    def close(self) -> None:
        if self._behind:
            wait([self._behind])
        if self._file and self._lock:
            self._file.close()
            self._lock.release()
        self.path = self._file = self._lock = None

    def _new_path(self) -> Path:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{new_id()}.jsonl"

    def _attach(self, path: Path) -> None:
        lock = _lock_for(path)
        lock.acquire()
        self._file = open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        self.path, self._lock = path, lock
        if self._file.tell():
            self._file.write(b"\n")  # the last line may have been cut short by a kill

    def _save(self, event: Event) -> None:
        record = records.to_record(event)
        if record is None:
            return
        try:
            if not self._file and isinstance(event, MessageAdded | CallStarted):
                self._attach(self._new_path())
                title = (
                    event.message.text
                    if isinstance(event, MessageAdded)
                    else f"/{event.call.tool} {brief(event.call.arguments)}"
                )
                self._write({"version": records.VERSION, "title": one_line(title, 80)})
            if records.large_part(record) or (self._behind and not self._behind.done()):
                self._behind = self._writer.submit(self._write, record)
                asyncio.wrap_future(self._behind).add_done_callback(lambda done: self._report(done.exception()))
            else:
                self._write(record)
                self._report(None)
        except OSError as error:
            self._report(error)

    def _report(self, error: BaseException | None) -> None:
        was_failing, self._failing = self._failing, bool(error)
        if error and not was_failing:
            self._events.emit(Notice(f"This chat is not being saved: {error}", "error"))

    def _write(self, record: Json) -> None:
        if self._file:
            self._file.writelines(records.encode(record))
            self._file.flush()


def _lock_for(path: Path) -> FileLock:
    return FileLock(path.with_suffix(".lock"), timeout=0)


def _header(path: Path) -> Json:
    with path.open("rb") as file, suppress(ValueError, TypeError):
        return dict(json.loads(file.readline(4096)))
    return {}
