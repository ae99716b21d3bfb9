"""What the chat pane shows."""

from tui_console.chat.events import ChatOpened, ExchangeEnded, MessageAdded, Rewound, ScreenCleared, Streamed, TurnEnded
from tui_console.console.console import Console
from tui_console.console.describe import suggestions
from tui_console.console.events import Reran, SettingsChanged
from tui_console.console.reruns import Pin, PinsChanged
from tui_console.models.protocol import Reasoning, Text
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, CallStarted, CallUpdated, Event, Notice, SourceChanged
from tui_console.tools.messages import Message
from tui_console.ui.controllers.chat.blocks import ChatCall, Thought
from tui_console.ui.controllers.chat.welcome import Suggestion, welcome
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.inspector.call_list import CallList
from tui_console.ui.controllers.settings.appearance import prompt_marker
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.events import Copied
from tui_console.ui.keys import Handler, Handlers, Keymap
from tui_console.ui.lines import markdown
from tui_console.ui.lines.blocks import Block, paragraphs
from tui_console.ui.lines.markdown import MarkdownBlock
from tui_console.ui.lines.view import Chosen
from tui_console.ui.panes.workbench import Workbench

NOTICES = {"info": ("· ", "system_prompt"), "warning": ("! ", "warning"), "error": ("✗ ", "error")}


class ChatLog(Controller):
    def __init__(self, console: Console, tasks: Tasks, keymap: Keymap, workbench: Workbench, calls: CallList) -> None:
        self._console = console
        self._tasks = tasks
        self._keymap = keymap
        self._workbench = workbench
        self._view = workbench.chat_log
        self._calls = calls
        self._running: dict[Call, ChatCall] = {}
        self._reruns: dict[Pin, ChatCall] = {}
        """The latest rerun of each pin. The chat shows only what has changed in it."""
        self._turn_calls: list[ChatCall] = []
        """The model's calls in the latest turn."""
        self._answer: list[MarkdownBlock] = []
        """The pieces of the answer that is streaming."""
        self._thought: Thought | None = None
        self._turn_starts: list[Block] = []
        self._unfolded = False
        self._has_reasoning = False
        self._welcome: list[Block] = []
        self._rebuild(with_welcome=True)

    def handlers(self) -> Handlers:
        return {
            "toggle_reasoning": Handler(self._toggle_reasoning, lambda: self._has_reasoning),
            "copy_answer": needing(self._last_answer, self._copy_answer, "There is no answer to copy yet."),
        }

    def on_event(self, event: Event) -> None:
        match event:
            case Streamed(exchange, delta) if not exchange.aside and exchange.model != "builtin":
                self._stream(delta)
            case ExchangeEnded(exchange) if not exchange.aside:
                if exchange.reply and not self._answer:  # it came in one piece
                    self._view.add(*self._answer_blocks(exchange.reply.message))
                self._answer = []
                self._thought = None
            case MessageAdded(message) if message.role == "user":
                self._view.add(*self._blocks(message))
                self._view.follow()
            case CallStarted(call):
                self._view.add(*self._blocks(call))
            case CallUpdated(call) | CallEnded(call) if call in self._running:
                self._view.redraw(self._running.pop(call) if call.result else self._running[call])
            case PinsChanged():
                for pin in self._console.reruns.pinned:
                    if pin.call in self._running:
                        self._reruns[pin] = self._running[pin.call]
                        self._reruns[pin].shows_result = False
            case Reran(call):
                self._show_changes(call)
            case Notice(text, level):
                self._add_notice(text, *NOTICES[level])
            case TurnEnded(turn) if turn.error and not turn.out_of_rounds:
                self._console.events.emit(Notice(f"{turn.error}\n{self._ways_on()}", "error"))
            case Rewound() if self._turn_starts:
                self._cut_from(self._turn_starts.pop())
            case ScreenCleared() | Rewound() | ChatOpened():
                self._rebuild(with_welcome=isinstance(event, ChatOpened))
                history = self._console.chat.conversation.history
                if isinstance(event, ChatOpened) and history and history[-1].role != "assistant":
                    self.on_event(Notice(f"The last message got no answer. {self._ways_on()}", "warning"))
            case SourceChanged() | SettingsChanged() if not self._console.chat.conversation.transcript:
                self._tasks.soon(self._renew_welcome)
            case Chosen(self._view, block):
                self._choose(block)

    def _add_notice(self, text: str, marker: str, style: str) -> None:
        """One that is taller than the view, such as the help, is shown from its start."""
        view, blocks = self._view, list[Block]()
        for line in text.split("\n"):  # each wraps behind its own indent
            indent = line[: len(line) - len(line.lstrip(" "))]
            blocks += paragraphs(line.lstrip(" "), style, ("  " if blocks else marker) + indent)
        follows_answer = view.blocks and isinstance(view.blocks[-1], ChatCall | MarkdownBlock)
        view.add(*([Block()] if follows_answer else []), *blocks)
        width, height = view.size
        if view.following and width and height < sum(block.estimate(width) for block in blocks):
            view.put_at_top(len(view.blocks) - len(blocks))

    def _show_changes(self, call: Call) -> None:
        pin = self._console.reruns.pin_of(call)
        if pin and (row := self._reruns.pop(pin, None)):
            row.changes = [line for line in pin.changes if line.startswith(("+", "-"))]
            self._view.redraw(row)

    def _toggle_reasoning(self) -> None:
        self._unfolded = not self._unfolded
        for block in self._view.blocks:
            if isinstance(block, Thought):
                block.unfolded = self._unfolded
        self._view.redraw_all()

    def _last_answer(self) -> str | None:
        transcript = reversed(self._console.chat.conversation.transcript)
        answers = (item.text for item in transcript if isinstance(item, Message) and item.role == "assistant")
        return next(filter(None, answers), None)

    def _copy_answer(self, answer: str) -> None:
        self._console.events.emit(Copied(answer, "the answer"))

    def _ways_on(self) -> str:
        retry, edit = map(self._keymap.label, ("retry", "edit_last"))
        return f"Press {retry} to try again, or {edit} to edit."

    def _stream(self, delta: Text | Reasoning) -> None:
        if isinstance(delta, Reasoning):
            if self._thought is None:
                self._thought = self._new_thought("")
                self._view.add(self._thought)
            self._thought.text = delta.text if delta.replaces else self._thought.text + delta.text
            self._view.redraw(self._thought)
            return
        while delta.replaces and self._answer:
            if (index := self._view.index(self._answer.pop())) is not None:
                self._view.splice(index, index + 1, [])
        if delta.text:
            self._extend_answer(delta.text)

    def _extend_answer(self, text: str) -> None:
        if not self._answer:
            self._answer = [MarkdownBlock("")]
            self._view.add(*self._answer)
        last = self._answer[-1]
        last.text += text
        may_split = "\n" in text or len(last.text) > markdown.PIECE
        if may_split and (index := self._view.index(last)) is not None:
            self._answer[-1:] = pieces = markdown.split(last.text, last.gap)
            self._view.splice(index, index + 1, pieces)
        self._view.redraw(self._answer[-1])

    def _new_thought(self, text: str) -> Thought:
        self._has_reasoning = True
        return Thought(text, self._unfolded)

    def _blocks(self, item: Message | Call) -> list[Block]:
        if isinstance(item, Call):
            row = ChatCall(item)
            if not item.result:
                self._running[item] = row
            if item.by_model:
                self._turn_calls.append(row)
            return [row]
        if item.role == "user":
            self._turn_calls = []
            self._turn_starts.append(gap := Block())
            return [gap, *paragraphs(item.text, "user_prompt", prompt_marker(self._console.config), "system_prompt")]
        thought = [self._new_thought(item.reasoning)] if item.reasoning else []
        return [*thought, *self._answer_blocks(item)]

    def _answer_blocks(self, message: Message) -> list[Block]:
        """The built-in model answers with the turn's results and a remark. The results are drawn under their calls."""
        text = message.extras.get("remark", message.text)
        if "remark" in message.extras:
            for row in self._turn_calls:
                row.shows_result = True
            self._view.redraw(*self._turn_calls)
        if len(text) > markdown.PIECE:
            return list(markdown.split(text))
        return [MarkdownBlock(text)] if text else []

    def _cut_from(self, first: Block) -> None:
        """The calls that the user made meanwhile stay."""
        start, blocks = self._view.index(first) or 0, self._view.blocks
        by_hand = [block for block in blocks[start:] if isinstance(block, ChatCall) and not block.call.by_model]
        self._view.splice(start, len(blocks), by_hand)

    def _rebuild(self, with_welcome: bool) -> None:
        conversation = self._console.chat.conversation
        self._answer = []
        self._thought = None
        self._running.clear()
        self._turn_starts.clear()
        visible = conversation.transcript[conversation.visible_from :]
        blocks = [block for item in visible for block in self._blocks(item)]
        self._welcome = self._make_welcome() if with_welcome and not blocks else []
        self._view.show(self._welcome or blocks)

    def _make_welcome(self) -> list[Block]:
        return welcome(suggestions(self._console.offered, self._console.toolbox.sources), self._keymap)

    def _renew_welcome(self) -> None:
        if shown := len(self._welcome):
            self._welcome = self._make_welcome()
            self._view.splice(0, shown, self._welcome)

    def _choose(self, block: Block) -> None:
        if isinstance(block, Thought):
            block.unfolded = not block.unfolded
            self._view.redraw(block)
        elif isinstance(block, ChatCall):
            self._calls.reveal(block.call)
        elif isinstance(block, Suggestion):
            self._workbench.composer.put(block.text)
            self._workbench.go_to(self._workbench.chat)
