"""The palette and the help, both made from the table of actions."""

from typing import Any

from tui_console.console.describe import summary
from tui_console.tools.tool import Tool
from tui_console.ui.controllers.pages import section
from tui_console.ui.controllers.part import Part
from tui_console.ui.dialogs.dialog import Sheet
from tui_console.ui.dialogs.picker import Option, Picker
from tui_console.ui.keys import ACTIONS
from tui_console.ui.lines.blocks import Block, Paragraph

ABOUT = {
    "chat": "Type a sentence for the model, or /tool key=value to call a tool yourself. Drag to select and copy.",
    "inspector": "Every call and model request, with a bar for its share of the turn. Its details are below: "
    "there Enter folds and unfolds.",
    "plugins": "Enter unfolds a plugin, or runs a tool from a form. A plugin reloads when you save it. "
    "△ marks a lint finding.",
    "servers": "Enter unfolds a server, runs a tool, reads a resource or uses a prompt. "
    "A local server restarts when you save its source.",
}


class Palette(Part):
    async def palette(self) -> None:
        """The console's own tools, then every action, then all other tools."""
        tools, label = self.console.toolbox.tools, self.app.keymap.label
        own = [tool for tool in tools if tool.source == "console"]
        options: list[Option[Any]] = [
            *(Option(tool.name.replace("_", " ").capitalize(), tool, summary(tool)) for tool in own),
            *(Option(each.title, each, key=label(each.name)) for each in ACTIONS if each.scope != "dialog"),
            *(Option(tool.id, tool, summary(tool)) for tool in tools if tool.source != "console"),
        ]
        chosen = await self.ask(Picker("Palette", options))
        if isinstance(chosen, Tool):
            await self.desk.talk.fill_in(chosen)
        elif chosen:
            self.app.perform(chosen)

    async def help(self) -> None:
        pane = self.bench.pane
        scope = "input" if pane is self.bench.chat else pane.scope
        blocks = [Paragraph(ABOUT[pane.scope]), *section("Here", self._keys(scope))]
        blocks += [*section("Anywhere", self._keys("anywhere")), *section("In dialogs", self._keys("dialog"))]
        await self.ask(Sheet(f"Help: {pane.title}", blocks))

    def _keys(self, scope: str) -> list[Block]:
        labels = {action: self.app.keymap.label(action.name) for action in ACTIONS if scope in action.scope.split()}
        return [Paragraph(action.title, "", f"{label:11}", "accent") for action, label in labels.items() if label]
