"""What happens when the user sends something."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from tui_console.base.errors import UserError
from tui_console.base.files import Memory
from tui_console.base.text import count
from tui_console.chat.events import Turn
from tui_console.console.describe import summary
from tui_console.models.protocol import Message
from tui_console.secrets.masking import MASK
from tui_console.secrets.names import is_secret_name
from tui_console.tools import schema, typed
from tui_console.tools.tool import Json, Tool
from tui_console.ui.controllers.part import Part
from tui_console.ui.dialogs.form import Form
from tui_console.ui.dialogs.picker import Option, Picker
from tui_console.ui.panes.finder import Finder

KEPT_INPUTS = 200
LONGEST_KEPT = 4_000
"""Longer inputs and form values are not remembered between runs."""


class Talk(Part):
    def set_up(self) -> None:
        self._composer = self.bench.composer
        self._running: set[asyncio.Task[None]] = set()
        self._turns: WeakSet[asyncio.Task[Any]] = WeakSet()
        """Those of the running tasks that talk to the model."""
        self._queued: list[str] = []
        self._editing = False
        self._in_order = asyncio.Lock()
        self._inputs, self._forms = Memory("inputs"), Memory("forms")

    @property
    def activity(self) -> str:
        if self._editing:
            return f"replacing the last message ({self.app.keymap.label('cancel')} keeps it)"
        waiting = f", {count(len(self._queued), 'message')} waiting" if self._queued else ""
        return f"working{waiting} ({self.app.keymap.label('cancel')} cancels)" if self._running else ""

    def take_over(self) -> None:
        """From here on, what is sent is acted on; so is what was sent before."""
        self.desk.spawn(self._load_inputs)
        self._composer.when_sent = self.send
        for text in self._composer.unsent:
            self.send(text)

    def send(self, text: str) -> None:
        """A line that starts with one slash is a call; two slashes stand for one in a message."""
        self.desk.soon(self._save_inputs, 1)
        editing, self._editing = self._editing, False
        if text == "/":
            self.desk.spawn(self.run_tool)
        elif text.startswith("/") and not text.startswith("//"):
            self.start(lambda: self._call_line(text))
        elif editing:
            self.desk.spawn(lambda: self._replace_last(text.removeprefix("/")))
        else:
            self._say(text.removeprefix("/"))

    def start(self, work: Callable[[], Awaitable[object]]) -> asyncio.Task[None]:
        """Begin something that the cancel key stops."""
        task = self.desk.spawn(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        task.add_done_callback(lambda _: self.desk.status.update())
        self.desk.status.update()
        return task

    async def stop(self) -> None:
        await self._stop(self._busy)

    @property
    def _busy(self) -> list[asyncio.Task[None]]:
        return [*self._running, *self.console.reruns.running]

    async def _stop(self, tasks: Collection[asyncio.Task[Any]]) -> None:
        self._editing = False
        if self._queued:
            self._give_back("\n".join(self._queued))
            self._queued.clear()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _give_back(self, message: str) -> None:
        self._composer.put("\n".join(filter(None, ["/" * message.startswith("/") + message, self._composer.text])))

    async def cancel(self) -> None:
        pane, self._editing = self.bench.pane, False
        self.desk.status.update()
        if finders := list(pane.query(Finder)):
            self.bench.go_to(pane)
            await finders[0].close()
        elif self._busy:
            await self.stop()
            self.desk.tell("Cancelled.")
        else:
            self.bench.go_to_chat()

    async def interrupt(self) -> None:
        if self._composer.selected_text:
            self.desk.copy(self._composer.selected_text, "the selection")
        elif self._busy:
            await self.cancel()
        else:
            self.desk.status.flash(f"{self.app.keymap.label('quit')} quits")

    async def retry(self) -> None:
        await self._replace_last(self._last_said())

    def edit_last(self) -> None:
        """Nothing is taken back until the edit is sent."""
        self._give_back(self._last_said())
        self._editing = True
        self.bench.go_to_chat()
        self.desk.status.update()

    def _say(self, text: str) -> None:
        self._queued.append(text)
        self._turns.add(self.start(self._say_next))

    async def run_tool(self) -> None:
        options = [Option(tool.id, tool, summary(tool)) for tool in self.console.toolbox.tools]
        if tool := await self.ask(Picker("Run a tool", options)):
            await self.fill_in(tool)

    async def fill_in(self, tool: Tool, given: Json | None = None) -> None:
        """Run a tool from its form; one that takes nothing runs at once."""
        arguments: Json | None = {}
        if (fields := schema.properties(tool.schema, tool.schema)) or schema.is_free_form(tool.schema):
            last = {name: value for name, value in self._forms.get(tool.id, {}).items() if name in fields}
            arguments = await self.ask(Form(tool.id, tool.schema, given or last, tool.description.strip()))
        if arguments is not None:
            self.start(lambda: self.console.toolbox.call(tool.id, arguments))
            await asyncio.to_thread(self._remember, tool, arguments)

    async def send_prompt(self, messages: Sequence[Message]) -> None:
        self._turns.update(filter(None, [asyncio.current_task()]))
        await self._offer_to_go_on(await self.console.chat.send(messages))

    async def _offer_to_go_on(self, turn: Turn) -> None:
        while turn.out_of_rounds:
            if not await self.agrees("Go on?", turn.error or "", invited=False):
                return self.desk.tell(turn.error or "", "warning")
            turn = await self.console.chat.send([])
        return None

    async def _say_next(self) -> None:
        async with self._in_order:
            await self._offer_to_go_on(await self.console.chat.say(self._queued.pop(0)))

    def _last_said(self) -> str:
        if not (said := self.console.chat.conversation.last_said_together):
            raise UserError("There is no message to take back.")
        return "\n\n".join(message.text for message in said)

    async def _replace_last(self, text: str) -> None:
        await self._stop(list(self._turns))
        for _ in self.console.chat.conversation.last_said_together:
            await self.console.chat.take_back()
        self._say(text)

    async def _call_line(self, line: str) -> None:
        name, *rest = line[1:].split(None, 1)
        with suppress(UserError):  # the line is remembered even if it makes no call
            self.console.toolbox.learn_passwords(typed.to_arguments(typed.split_line("".join(rest)), {}), {})
        try:
            if await self.desk.servers.use_named_prompt(name, "".join(rest)):
                return
            tool = await self.console.toolbox.resolve(name)
            arguments = typed.from_line("".join(rest), tool.schema)
            self.console.toolbox.learn_passwords(arguments, tool.schema)
            if MASK in line:
                raise UserError(f"This line was remembered without its secret. Type that in place of {MASK}.")
        except Exception:
            self._composer.put(self._composer.text or line)
            raise
        self.bench.chat_log.follow()
        if set(schema.required(tool.schema)) - arguments.keys() or (not rest and schema.problems({}, tool.schema)):
            self.desk.spawn(lambda: self.fill_in(tool, arguments))
        else:
            await self.console.toolbox.call(tool.id, arguments)

    def _remember(self, tool: Tool, arguments: Json) -> None:
        secrets = self.console.config.secrets
        small = {name: value for name, value in arguments.items() if len(json.dumps(value)) <= LONGEST_KEPT}
        kept = {name: v for name, v in small.items() if not is_secret_name(name) and secrets.mask_data(v) == v}
        kept = {name: value for name, value in kept.items() if not any(schema.passwords({name: value}, tool.schema))}
        self._forms.set(tool.id, kept or None)

    def _load_inputs(self) -> None:
        self._composer.past[:0] = self._inputs.get("past", [])

    async def _save_inputs(self) -> None:
        past = [self.console.config.secrets.mask(text) for text in self._composer.past if len(text) <= LONGEST_KEPT]
        await asyncio.to_thread(self._inputs.set, "past", past[-KEPT_INPUTS:])
