"""What the chat pane shows."""

from rich.text import Text
from textual.strip import Strip

from tui_console.base.errors import UserError
from tui_console.base.text import count
from tui_console.chat.events import (
    ChatOpened,
    ExchangeEnded,
    MessageAdded,
    Rewound,
    ScreenCleared,
    Streamed,
    TurnEnded,
)
from tui_console.models.protocol import Message, Reasoning
from tui_console.models.protocol import Text as TextDelta
from tui_console.tools.call import Call
from tui_console.tools.events import CallEnded, CallStarted, CallUpdated, Event, Notice
from tui_console.ui.controllers.part import Part
from tui_console.ui.controllers.rows import ChatCall
from tui_console.ui.lines import markdown
from tui_console.ui.lines.blocks import Block, Drawn, Paragraph, paragraphs
from tui_console.ui.lines.markdown import MarkdownBlock
from tui_console.ui.look import Look

TO_TRY = ("set user prompt color to cyan", "how many processes are running?", "list the plugins", "/system.get_time")
NOTICES = {"info": ("· ", "system_prompt"), "warning": ("! ", "warning"), "error": ("✗ ", "error")}


class Suggestion(Paragraph):
    """Clicking it puts it into the input."""


class Thought(Block):
    """The model's reasoning, folded at first."""

    def __init__(self, text: str, unfolded: bool) -> None:
        self.text, self.unfolded = text, unfolded

    def estimate(self, width: int) -> int:
        return 1

    def draw(self, width: int, look: Look) -> list[Strip]:
        title = f"{'▾' if self.unfolded else '▸'} reasoning, {count(self.text.count(' ') + 1, 'word')}"
        body = paragraphs(self.text.strip(), "faint", "  ") if self.unfolded else []
        return [line for block in (Paragraph(title, "muted"), *body) for line in block.draw(width, look)]


class Transcript(Part):
    def set_up(self) -> None:
        self._view = self.bench.chat_log
        self._view.when_chosen = self._chosen
        self._running: dict[Call, ChatCall] = {}
        self._answer: MarkdownBlock | None = None
        self._thought: Thought | None = None
        self._turn_starts: list[Block] = []
        self._unfolded = False
        self._view.show(self._welcome())

    def on_event(self, event: Event) -> None:
        match event:
            case Streamed(exchange, TextDelta(text)) if not exchange.aside:
                self._extend_answer(text)
            case Streamed(exchange, Reasoning(text)) if not exchange.aside:
                self._extend_thought(text)
            case ExchangeEnded(exchange) if not exchange.aside:
                self._close_answer(exchange.reply.message if exchange.reply else None)
            case MessageAdded(message) if message.role == "user":
                self._view.add(*self._blocks(message))
                self._view.follow()
            case CallStarted(call):
                self._view.add(*self._blocks(call))
            case CallUpdated(call) | CallEnded(call) if call in self._running:
                self._view.redraw(self._running.pop(call) if call.result else self._running[call])
            case Notice(text, level):
                marker, style = NOTICES[level]
                gap = [Block()] if self._view.blocks and isinstance(self._view.blocks[-1], Drawn) else []
                self._view.add(*gap, *paragraphs(self.console.config.secrets.mask(text), style, marker))
            case TurnEnded(turn) if turn.error and not turn.out_of_rounds:
                self.desk.tell(f"{turn.error}\n{self._ways_on()}", "error")
            case Rewound() if self._turn_starts:
                self._cut_from(self._turn_starts.pop())
            case ScreenCleared() | Rewound() | ChatOpened():
                self._rebuild(welcome=isinstance(event, ChatOpened))
                history = self.console.chat.conversation.history
                if isinstance(event, ChatOpened) and history and history[-1].role != "assistant":
                    self.on_event(Notice(f"The last message got no answer. {self._ways_on()}", "warning"))

    def toggle_reasoning(self) -> None:
        self._unfolded = not self._unfolded
        for block in self._view.blocks:
            if isinstance(block, Thought):
                block.unfolded = self._unfolded
        self._view.redraw_all()

    def copy_answer(self) -> None:
        transcript = reversed(self.console.chat.conversation.transcript)
        answers = (item.text for item in transcript if isinstance(item, Message) and item.role == "assistant")
        if not (answer := next(filter(None, answers), None)):
            raise UserError("There is no answer to copy yet.")
        self.desk.copy(answer, "the answer")

    def _ways_on(self) -> str:
        retry, edit = map(self.app.keymap.label, ("retry", "edit_last"))
        return f"Press {retry} to try again, or {edit} to edit."

    def _extend_answer(self, text: str) -> None:
        if self._answer is None:
            self._answer = MarkdownBlock("")
            self._view.add(self._answer)
        self._answer.text += text
        may_split = "\n" in text or len(self._answer.text) > markdown.PIECE
        if may_split and (index := self._view.index(self._answer)) is not None:
            pieces = markdown.split(self._answer.text, self._answer.gap)
            self._view.splice(index, index + 1, pieces)
            self._answer = pieces[-1]
        self._view.redraw(self._answer)

    def _extend_thought(self, text: str) -> None:
        if self._thought is None:
            self._thought = Thought("", self._unfolded)
            self._view.add(self._thought)
        self._thought.text += text
        self._view.redraw(self._thought)

    def _close_answer(self, message: Message | None) -> None:
        if message and message.text and self._answer is None:  # a model that does not stream
            self._extend_answer(message.text)
        self._answer = self._thought = None

    def _blocks(self, item: Message | Call) -> list[Block]:
        if isinstance(item, Call):
            row = ChatCall(item, gap=not item.by_model)
            if not item.result:
                self._running[item] = row
            return [row]
        if item.role == "user":
            self._turn_starts.append(gap := Block())
            return [gap, *paragraphs(item.text, "user_prompt", self.desk.appearance.marker, "system_prompt")]
        thought = [Thought(item.reasoning, self._unfolded)] if item.reasoning else []
        if len(item.text) > markdown.PIECE:
            return [*thought, *markdown.split(item.text)]
        return [*thought, *([MarkdownBlock(item.text)] if item.text else [])]

    def _cut_from(self, first: Block) -> None:
        """The calls that the user made meanwhile stay."""
        start, blocks = self._view.index(first) or 0, self._view.blocks
        by_hand = [block for block in blocks[start:] if isinstance(block, ChatCall) and not block.call.by_model]
        self._view.splice(start, len(blocks), by_hand)

    def _rebuild(self, welcome: bool) -> None:
        conversation = self.console.chat.conversation
        self._answer = self._thought = None
        self._running.clear()
        self._turn_starts.clear()
        blocks = [
            block for item in conversation.transcript[conversation.visible_from :] for block in self._blocks(item)
        ]
        self._view.show(self._welcome() if welcome and not blocks else blocks)

    def _welcome(self) -> list[Block]:
        def keys() -> Text:
            words = {"switch_model": "model", "run_tool": "run a tool", "resume_chat": "resume"}
            return Text(self.app.keymap.hints(words), "muted")

        return [
            Block(),
            Paragraph("tuiconsole", "heading"),
            Paragraph("Say something, watch the call, edit the code, keep it as a test.", "muted"),
            Block(),
            Paragraph("Try one of these:"),
            *(Suggestion(sentence, "primary", "  › ", "muted") for sentence in TO_TRY),
            Block(),
            Drawn(keys),
        ]

    def _chosen(self, block: Block) -> None:
        if isinstance(block, Thought):
            block.unfolded = not block.unfolded
            self._view.redraw(block)
        elif isinstance(block, ChatCall):
            self.desk.inspector.reveal(block.call)
        elif isinstance(block, Suggestion):
            self.bench.composer.put(block.text)
            self.bench.go_to_chat()
