"""The tool loop: ask the model, run its calls, give it the results, until it answers."""

import asyncio
import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from tui_console.chat import roles
from tui_console.chat.asker import Asker
from tui_console.chat.conversation import Conversation
from tui_console.chat.events import (
    ChatOpened,
    Exchange,
    HistoryCleared,
    MessageAdded,
    Rewound,
    Turn,
    TurnEnded,
    TurnStarted,
)
from tui_console.config.tables.model import RoleSettings
from tui_console.models.protocol import ModelError
from tui_console.tools.events import Notice
from tui_console.tools.messages import Message, Request, ToolRequest
from tui_console.tools.tool import Result, Tool
from tui_console.tools.toolbox import LAUNCH_WAIT, Toolbox, UnknownToolError


class Chat:
    """However a turn ends, each call in the history has exactly one result."""

    def __init__(self, toolbox: Toolbox, asker: Asker, role: Callable[[], RoleSettings]) -> None:
        self.conversation = Conversation()
        self._toolbox = toolbox
        self._events = toolbox.events
        self._asker = asker
        self._role = role
        self._turns = asyncio.Lock()
        self._waiting: set[asyncio.Task[None]] = set()
        self._clear_afterwards = False
        self._events.subscribe(lambda event: self.conversation.apply(event))

    @property
    def busy(self) -> bool:
        return self._turns.locked()

    async def say(self, text: str) -> Turn:
        """Run one turn. Cancel its task to interrupt it."""
        return await self.send([Message("user", text)])

    async def send(self, messages: Sequence[Message]) -> Turn:
        """Run one turn that opens with these messages. With none, the model goes on from where it stopped."""
        if self._waiting:
            await asyncio.wait(self._waiting)
        async with self._turns:
            turn = Turn()
            self._events.emit(TurnStarted())
            try:
                for message in messages:
                    self._add(message)
                await self._wait_for_sources()
                await self._rounds(turn)
            except ModelError as error:
                turn.error = str(error)
            finally:
                if self._clear_afterwards:
                    self._clear_afterwards = False
                    self._events.emit(HistoryCleared())
                self._events.emit(TurnEnded(turn))
            return turn

    async def take_back(self) -> str | None:
        """Remove the last turn, and return what the user had said."""
        async with self._turns:
            said = self.conversation.last_said
            if said:
                self._events.emit(Rewound())
            return said.text if said else None

    async def open(self, conversation: Conversation) -> None:
        async with self._turns:
            self._show(conversation)

    def start_new(self) -> None:
        """Open an empty chat, once the turn or the call that asks for it has ended."""
        self.after_turn(lambda: self._show(Conversation()))

    def after_turn(self, action: Callable[[], object]) -> None:
        """Do something as soon as no turn is under way, and before the next begins."""

        async def in_turn() -> None:
            async with self._turns:
                action()

        task = asyncio.create_task(in_turn())
        self._waiting.add(task)
        task.add_done_callback(self._waiting.discard)

    def clear_history(self) -> None:
        """Clear the history. In the middle of a turn, wait for its end, so that no result is left without its call."""
        if self.busy:
            self._clear_afterwards = True
        else:
            self._events.emit(HistoryCleared())

    def _show(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self._events.emit(ChatOpened())

    async def _wait_for_sources(self) -> None:
        await self._toolbox.settle_after_launch()
        await self._wait_for_reloads()
        await self._toolbox.refresh()
        if late := self._toolbox.starting:
            self._events.emit(Notice(f"Still starting, so not offered: {', '.join(late)}.", "warning"))

    async def _wait_for_reloads(self) -> None:
        toolbox = self._toolbox
        await toolbox.until(lambda: not any(toolbox.sources[name].tools for name in toolbox.starting), LAUNCH_WAIT)

    async def _rounds(self, turn: Turn) -> None:
        limit = self._toolbox.config.model.max_rounds
        for _ in range(limit):
            tools = roles.offered(self._role(), self._toolbox)
            message = await self._ask(turn, tools)
            shown = self._add(message)
            if not message.calls:
                turn.answer = shown.text
                return
            await self._run_calls(turn, message.calls, tools)
            await self._wait_for_reloads()
        turn.out_of_rounds, turn.error = True, f"The model was still calling tools after {limit} rounds (max_rounds)."

    async def _ask(self, turn: Turn, tools: Sequence[Tool]) -> Message:
        system = roles.system_message(self._role(), self._toolbox, tools)
        exchange = Exchange("")
        try:
            request = Request(system, tuple(self.conversation.history), tools)
            reply = await self._asker.ask(request, exchange, self.conversation.as_said)
        except (ModelError, asyncio.CancelledError):
            if (unfinished := "".join(exchange.streamed)).strip():
                self._add(Message("assistant", unfinished, model=exchange.model))
            raise
        turn.usage += reply.usage
        if not reply.message.calls and not reply.message.text.strip():
            raise ModelError(f"{exchange.model} gave an empty answer.")
        return reply.message

    async def _run_calls(self, turn: Turn, requests: Sequence[ToolRequest], tools: Sequence[Tool]) -> None:
        calls = [
            self._toolbox.begin(request.tool, request.arguments, by_model=True, is_guess=request.is_guess)
            for request in requests
        ]
        turn.calls += calls
        try:
            async with asyncio.TaskGroup() as group:
                for request, call in zip(requests, calls, strict=True):
                    if problem := request.problem or self._not_offered(request.tool, tools):
                        self._toolbox.refuse(call, problem)
                    else:
                        group.create_task(self._toolbox.run(call))
        finally:
            for request, call in zip(requests, calls, strict=True):
                message = result_message(request, call.result or self._toolbox.abandon(call))
                if call.edited:
                    change = f"The user changed the arguments to {json.dumps(call.arguments, ensure_ascii=False)}"
                    message = replace(message, text=f"{change}\n\n{message.text}")
                self._add(message)

    def _not_offered(self, name: str, tools: Sequence[Tool]) -> str | None:
        if any(tool.id == name for tool in tools):
            return None
        try:
            tool = self._toolbox.find(name, tools)
        except UnknownToolError as error:
            return str(error)
        return None if tool in tools else f"{tool.id} is not on offer in this role."

    def _add(self, message: Message) -> Message:
        secrets = self._toolbox.config.secrets
        if message.role == "user":
            secrets.learn_said(message.text)
        shown = secrets.mask(replace(message, calls=tuple(map(self._masked_request, message.calls))))
        self._events.emit(MessageAdded(shown))
        if shown != message:
            self.conversation.unmasked[id(shown)] = (shown, message)
        return shown

    def _masked_request(self, request: ToolRequest) -> ToolRequest:
        return replace(request, arguments=self._toolbox.mask_arguments(request.tool, request.arguments, by_model=True))


def result_message(request: ToolRequest, result: Result) -> Message:
    """Give a model the text, and with it the structured data where the text does not hold that."""
    text = result.failure.message if result.failure else result.text
    if result.model_text is not None:
        text = result.model_text
    if result.has_two_parts:
        text = f"{text}\n\n{json.dumps(result.data, ensure_ascii=False)}".lstrip()
    images = result.images if result.model_images is None else result.model_images
    return Message("tool", text, call_id=request.id, failed=bool(result.failure), images=images)
