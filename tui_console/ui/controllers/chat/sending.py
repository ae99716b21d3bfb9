"""Acts on what the user sends: a sentence goes to the model, and a line with a slash calls a tool."""

from contextlib import suppress

from tui_console.base.errors import UserError
from tui_console.console.console import Console
from tui_console.secrets.masking import MASK
from tui_console.tools import schema, typed
from tui_console.tools.events import Event, Notice
from tui_console.ui.controllers.chat.server_content import ServerContent
from tui_console.ui.controllers.chat.turns import Turns
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.functions import SHORT_NAMES, action_of, perform, short_names
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.controllers.tool_forms import ToolForms
from tui_console.ui.events import Invoked, Submitted
from tui_console.ui.keys import ACTIONS
from tui_console.ui.panes.workbench import Workbench


class Sending(Controller):
    def __init__(
        self,
        console: Console,
        tasks: Tasks,
        workbench: Workbench,
        turns: Turns,
        forms: ToolForms,
        content: ServerContent,
    ) -> None:
        self._console = console
        self._tasks = tasks
        self._composer = workbench.composer
        self._log = workbench.chat_log
        self._turns = turns
        self._forms = forms
        self._content = content

    def on_event(self, event: Event) -> None:
        """Two slashes stand for one at the start of a sentence."""
        if not isinstance(event, Submitted):
            return
        text = event.text
        if event.is_stored and MASK in text:
            self._ask_for_secret(text)
        elif text == "/":
            self._tasks.spawn(self._forms.choose_and_run)
        elif text.startswith("/") and not text.startswith("//"):
            self._turns.is_editing = False
            self._tasks.start(lambda: self._call(text))
        else:
            self._turns.say(text.removeprefix("/"))

    def _ask_for_secret(self, text: str) -> None:
        self._composer.put(text, is_stored=True)
        self._composer.select(MASK)
        problem = f"This line was remembered without its secret. Type that in place of {MASK}."
        self._console.events.emit(Notice(problem, "warning"))

    async def _call(self, line: str) -> None:
        toolbox = self._console.toolbox
        name, *words = line[1:].split(None, 1)
        rest = "".join(words)
        with suppress(UserError):  # its secrets must be known, since the line is remembered even if it makes no call
            toolbox.mask_arguments(name, typed.to_arguments(typed.split_line(rest), {}))
        try:
            if await self._content.use_named_prompt(name, rest):
                return
            if name in SHORT_NAMES:
                await toolbox.settle_after_launch()  # a tool of the user's may have that name
            function = short_names(self._console).get(name)
            tool = function or await toolbox.resolve(name)
            arguments = typed.from_line(rest, tool.schema)
            toolbox.mask_arguments(tool.id, arguments)
        except Exception:
            self._composer.put(self._composer.text or line)
            raise
        self._log.follow()
        is_whole = arguments.keys() >= set(schema.required(tool.schema)) and (
            rest or not schema.problems({}, tool.schema)
        )
        if is_whole and function:
            await perform(self._console, function.name, arguments)
        elif is_whole:
            await toolbox.call(tool.id, arguments)
        elif tool.source == "console" and any(action.name == action_of(tool) for action in ACTIONS):
            self._console.events.emit(Invoked(action_of(tool)))  # its picker, or a fuller form
        else:
            self._tasks.spawn(lambda: self._forms.run(tool, arguments))
