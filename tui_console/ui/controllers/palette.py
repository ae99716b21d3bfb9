"""The palette and the help, both made from the table of actions."""

import asyncio
from dataclasses import dataclass
from functools import partial

from tui_console.base.files import Memory
from tui_console.console.console import Console
from tui_console.console.describe import summary
from tui_console.tools import schema
from tui_console.tools.tool import Tool
from tui_console.ui.controllers.controller import Controller
from tui_console.ui.controllers.functions import action_of, function_named, perform, perform_from_form, title_of
from tui_console.ui.controllers.settings.appearance import Appearance
from tui_console.ui.controllers.settings.models import ModelActions
from tui_console.ui.controllers.tasks import Tasks, Work
from tui_console.ui.controllers.tool_forms import ToolForms
from tui_console.ui.dialogs.dialog import Sheet
from tui_console.ui.dialogs.picker import Option, Picker
from tui_console.ui.events import Invoked
from tui_console.ui.keys import ACTIONS, LISTED, Action, Handler, Handlers, Keymap
from tui_console.ui.lines.blocks import Block, Paragraph, section
from tui_console.ui.panes.workbench import Workbench

KEPT_CHOICES = 20


@dataclass(frozen=True)
class Entry:
    """What an option of the palette does. Its `name` is the same in every run."""

    name: str
    run: Work
    theme: str | None = None
    """The theme to show while the cursor is on it."""


class Palette(Controller):
    def __init__(
        self,
        console: Console,
        tasks: Tasks,
        keymap: Keymap,
        workbench: Workbench,
        handlers: Handlers,
        forms: ToolForms,
        appearance: Appearance,
        models: ModelActions,
    ) -> None:
        self._console = console
        self._tasks = tasks
        self._keymap = keymap
        self._workbench = workbench
        self._handlers = handlers
        self._forms = forms
        self._appearance = appearance
        self._models = models
        self._memory = Memory("palette")

    def handlers(self) -> Handlers:
        return {"palette": Handler(self._open), "help": Handler(self._help)}

    async def _open(self) -> None:
        recent: list[str] = self._memory.get("recent", [])
        ages = {name: age for age, name in enumerate(recent)}
        options = sorted(self._options(), key=lambda option: ages.get(option.value.name, KEPT_CHOICES))
        picker = Picker("Palette", options, preview=self._preview)
        listing = self._tasks.spawn(lambda: self._add_models(picker, options))
        chosen = await picker.ask()
        listing.cancel()
        if not chosen:
            self._preview(None)
        else:
            self._tasks.spawn(chosen.run).add_done_callback(lambda _: self._preview(None))
            recent = list(dict.fromkeys([chosen.name, *recent]))[:KEPT_CHOICES]
            await asyncio.to_thread(self._memory.set, "recent", recent)

    def _preview(self, entry: Entry | None) -> None:
        self._appearance.preview(entry.theme if entry else None)

    def _options(self) -> list[Option[Entry]]:
        """What applies in this pane, then what applies anywhere, then the tools, the user's own first."""
        toolbox = self._console.toolbox
        actions = [action for action in LISTED if action.name != "palette"]
        actions.sort(key=lambda action: self._workbench.pane.scope not in action.scope.split())
        own = self._console.own_plugin.tools
        others = [tool for tool in toolbox.tools if tool.source != "console"]
        others.sort(key=lambda tool: toolbox.sources[tool.source].bundled)
        return [
            *(self._action_option(action) for action in actions if self._handlers[action.name].applies()),
            *(self._function_option(tool) for tool in own if action_of(tool) not in self._handlers),
            *(Option(tool.id, Entry(tool.id, partial(self._forms.run, tool)), summary(tool)) for tool in others),
            *(option for tool in own for option in self._value_options(tool)),
        ]

    def _action_option(self, action: Action) -> Option[Entry]:
        entry = Entry(action.name, partial(self._console.events.emit, Invoked(action.name)))
        works_here = action.scope == "anywhere" or self._workbench.pane.scope in action.scope.split()
        return Option(action.title, entry, key=self._keymap.label(action.name) if works_here else "")

    def _function_option(self, tool: Tool) -> Option[Entry]:
        return Option(
            title_of(tool), Entry(tool.id, partial(perform_from_form, self._console, tool.name)), summary(tool)
        )

    def _value_options(self, tool: Tool) -> list[Option[Entry]]:
        """For a console function that takes one value, an option for each value that it suggests."""
        fields = schema.properties(tool.schema, tool.schema)
        if len(fields) != 1:
            return []
        [(key, field)] = fields.items()
        values = [value for value in schema.suggestions(field, tool.schema) if isinstance(value, str)]
        return [self._value_option(tool, key, value) for value in values]

    def _value_option(self, tool: Tool, key: str, value: str) -> Option[Entry]:
        run = partial(perform, self._console, tool.name, {key: value})
        entry = Entry(f"{tool.id} {value}", run, value if tool.name == "set_theme" else None)
        return Option(f"{title_of(tool)}: {value}", entry, is_listed=False)

    async def _add_models(self, picker: Picker[Entry], options: list[Option[Entry]]) -> None:
        tool = function_named(self._console, "switch_model")
        picker.offer([*options, *(self._value_option(tool, "name", name) for name in await self._models.names())])

    async def _help(self) -> None:
        pane = self._workbench.pane
        scope = "input" if pane is self._workbench.chat else pane.scope
        blocks = [Paragraph(pane.about), *section("Here", self._keys(scope))]
        blocks += [*section("Anywhere", self._keys("anywhere")), *section("In dialogs", self._keys("dialog"))]
        await Sheet(f"Help: {pane.title}", blocks).ask()

    def _keys(self, scope: str) -> list[Block]:
        labels = {action: self._keymap.label(action.name) for action in ACTIONS if scope in action.scope.split()}
        return [Paragraph(action.title, "", f"{label:11}", "accent") for action, label in labels.items() if label]
