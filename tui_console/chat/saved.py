"""Chats on disk. Each is a private file that one console at a time appends to."""

import asyncio
import json
import shutil
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from tui_console.base import paths
from tui_console.base.errors import UserError
from tui_console.base.files import Memory
from tui_console.base.text import brief, count, one_line
from tui_console.chat import records
from tui_console.chat.chat import Chat
from tui_console.chat.chat_file import ChatFile, lock_for
from tui_console.chat.conversation import Conversation
from tui_console.chat.events import ChatOpened, MessageAdded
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
        self._chat = chat
        self._events = events
        self._secrets = secrets
        self._titles = Memory("chat-titles")
        self._open: ChatFile | None = None
        self._unfinished: list[ChatFile] = []
        """Earlier chats whose end could not be written yet."""
        self._failing = False
        self._writer = ThreadPoolExecutor(1)
        self._behind: Future[None] | None = None
        """The latest write that was left to the thread: a slow one, or one that must not overtake such a one."""
        events.subscribe(self._save)

    @property
    def path(self) -> Path | None:
        """The open chat's file."""
        return self._open.path if self._open else None

    def all(self) -> list[SavedChat]:
        """List the saved chats, the latest first."""
        titles, found = self._titles.all(), []
        for path in self.folder.glob("*.jsonl"):
            with suppress(OSError):
                title = titles.get(path.stem) or _header(path).get("title") or path.stem
                found.append(SavedChat(path, title, path.stat().st_mtime))
        return sorted(found, key=lambda saved: saved.changed, reverse=True)

    async def start_new(self) -> None:
        await self._chat.open(Conversation())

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
        self._titles.set(path.stem, self._secrets.mask(title, "file"))

    async def delete(self, path: Path) -> None:
        if path == self.path:
            await self.start_new()
        try:
            with lock_for(path):
                path.unlink(missing_ok=True)
        except Timeout as error:
            raise UserError("Another console has this chat open.") from error
        path.with_suffix(".lock").unlink(missing_ok=True)
        self._titles.set(path.stem, None)

    def close(self) -> None:
        if self._behind:
            wait([self._behind])
        if self._open:
            self._unfinished.append(self._open)
        self._open = None
        self._write()

    def _new_path(self) -> Path:
        return self.folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{new_id()}.jsonl"

    def _attach(self, path: Path) -> None:
        file = ChatFile(path, self._secrets)
        file.open()
        self._open = file

    def _save(self, event: Event) -> None:
        if isinstance(event, ChatOpened):
            self.close()
        record = records.to_record(event)
        if not self._open and isinstance(event, MessageAdded | CallStarted):
            self._open = ChatFile(self._new_path(), self._secrets)
            self._open.waiting.append({"version": records.VERSION, "title": one_line(_title(event), 80)})
        if record is None or not self._open:
            return
        self._open.waiting.append(record)
        if records.large_part(record) or self._open.may_hold_secrets or (self._behind and not self._behind.done()):
            self._behind = self._writer.submit(self._flush)
            asyncio.wrap_future(self._behind).add_done_callback(lambda done: self._report(done.exception()))
        else:
            self._write()

    def _write(self) -> None:
        try:
            self._flush()
        except OSError as error:
            self._report(error)
        else:
            self._report(None)

    def _flush(self) -> None:
        while self._unfinished:
            self._unfinished[0].flush()
            self._unfinished.pop(0).close()
        if self._open:
            self._open.flush()

    def _report(self, error: BaseException | None) -> None:
        if error and not self._failing:
            cause = error.strerror if isinstance(error, OSError) else error
            self._events.emit(
                Notice(f"This chat is not being saved: {cause}. It will be once that is mended.", "error")
            )
        elif self._failing and not error:
            self._events.emit(Notice("This chat is being saved again, and nothing was lost."))
        self._failing = bool(error)


def _title(event: MessageAdded | CallStarted) -> str:
    if isinstance(event, MessageAdded):
        return event.message.text
    return f"/{event.call.tool} {brief(event.call.arguments)}"


def _header(path: Path) -> Json:
    with path.open("rb") as file, suppress(ValueError, TypeError):
        return dict(json.loads(file.readline(4096)))
    return {}
