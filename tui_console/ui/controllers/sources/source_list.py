"""What the Plugins and MCP Servers panes show."""

from tui_console.base.errors import UserError
from tui_console.console.events import SettingsChanged
from tui_console.servers.server import Server
from tui_console.tools.events import Event, SourceChanged
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Failure, Tool
from tui_console.ui.controllers.part import Part
from tui_console.ui.controllers.source_rows import SourceRow
from tui_console.ui.lines.blocks import Block, Paragraph
from tui_console.ui.panes.pane import Pane


class Sources(Part):
    def set_up(self) -> None:
        self._views = {"plugin": self.bench.plugin_rows, "server": self.bench.server_rows}
        self._kind = "plugin"
        self._unfolded: set[str] = set()
        self._listed: set[str] = set()
        self._told: dict[str, Failure | None] = {}
        for view in self._views.values():
            view.when_moved, view.when_chosen = self._show, self._open
        self.bench.when_focused = self._focused
        self.refresh()

    def current(self, kind: str | None = None) -> SourceRow:
        """The row under the cursor, in the pane for this kind or in the one that last had the focus."""
        row = self._views[kind or self._kind].current
        if not isinstance(row, SourceRow):
            raise UserError(f"Choose a {kind or 'plugin or server'} in its pane first.")
        return row

    def on_event(self, event: Event) -> None:
        if isinstance(event, SourceChanged) and (source := self.console.toolbox.sources.get(event.name)):
            self._tell_of_failure(source)
        if isinstance(event, SourceChanged | SettingsChanged):
            self.refresh()

    def refresh(self) -> None:
        self.desk.soon(self._draw)

    def toggle(self) -> None:
        row = self.current()
        tool = row.member if isinstance(row.member, Tool) else None
        was_on = self.console.toolbox.is_on(tool) if tool else row.source.state != "off"
        self.console.toggle(row.source, tool)
        self.desk.tell(f"{tool.id if tool else row.source.name} is switched {'off' if was_on else 'on'}.")

    async def reload(self) -> None:
        await self.current().source.restart()

    def _tell_of_failure(self, source: ToolSource) -> None:
        """Once for each cause, since the pane may be out of sight."""
        if source.state == "starting":
            return
        failure, told = source.failure, self._told.get(source.name)
        self._told[source.name] = failure
        if failure and str(failure) != str(told):
            self.desk.tell(f"{source.name}: {failure}", "error")
        elif told and not failure and source.state == "ready":
            self.desk.tell(f"{source.name} works again.")

    def _draw(self) -> None:
        label = self.app.keymap.label
        empty = {
            "plugin": "None loaded. New plugin, in the palette, writes one.",
            "server": f"None yet. Press {label('go_to_servers')}, then {label('add_server')}, to add one.",
        }
        sources = sorted(self.console.toolbox.sources.values(), key=lambda source: (source.bundled, source.name))
        for kind, view in self._views.items():
            chosen = getattr(view.current, "key", None)
            rows = [row for source in sources if source.kind == kind for row in self._rows(source)]
            if new := [row for row in rows if row.source.name not in self._listed]:
                chosen = new[0].key if view.has_focus and len(new) == 1 else chosen
            view.show(rows or [Paragraph(empty[kind], "muted")], keep_place=True)
            keys = [row.key for row in rows]
            view.at = keys.index(chosen) if chosen in keys else 0 if rows and (chosen or view.has_focus) else None
            shown = self.desk.details.subject
            if isinstance(shown, SourceRow) and shown.source.kind == kind:
                self._show(view.current)
        self._listed = {source.name for source in sources}

    def _rows(self, source: ToolSource) -> list[SourceRow]:
        toolbox, flagged = self.console.toolbox, {finding.tool for finding in self.desk.checks.findings}
        remark = str(len(toolbox.tools_of(source))) if source.state == "ready" else source.state
        rows = [SourceRow(source, None, remark, any(tool.id in flagged for tool in source.tools))]
        rows[0].unfolded = source.name in self._unfolded
        if rows[0].unfolded:
            rows += [SourceRow(source, t, "" if toolbox.is_on(t) else "off", t.id in flagged) for t in source.tools]
        if rows[0].unfolded and isinstance(source, Server):
            rows += [SourceRow(source, r, "subscribed" * (r.uri in source.subscribed)) for r in source.resources]
            rows += [SourceRow(source, template) for template in source.templates]
            rows += [SourceRow(source, prompt) for prompt in source.prompts]
        return rows

    def _focused(self, pane: Pane) -> None:
        hints = self.app.keymap.hints
        self.bench.plugins.hint(
            hints({"go_to_details": "details", "open_editor": "open"}) * (pane is self.bench.plugins)
        )
        self.bench.servers.hint(hints({"go_to_details": "details", "add_server": "add"}) * (pane is self.bench.servers))
        if pane in (self.bench.plugins, self.bench.servers):
            self._kind = "plugin" if pane is self.bench.plugins else "server"
            view = self._views[self._kind]
            if view.at is None and view.blocks and view.blocks[0].selectable:
                view.put_cursor(0)
            self._show(view.current)
        else:
            self.desk.inspector.show_current()

    def _show(self, block: Block | None) -> None:
        self.desk.details.show(block if isinstance(block, SourceRow) else None)

    def _open(self, block: Block) -> None:
        assert isinstance(block, SourceRow)
        source, member = block.source, block.member
        if member is None:
            self._unfolded ^= {source.name}
            self._draw()
        elif isinstance(member, Tool):
            self.desk.spawn(lambda: self.desk.talk.fill_in(member))
        elif isinstance(source, Server):
            self.desk.talk.start(lambda: self.desk.servers.use(source, member))
