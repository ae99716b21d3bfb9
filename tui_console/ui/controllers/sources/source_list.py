"""What the Plugins and MCP Servers panes show."""

from collections.abc import Sequence

from tui_console.console.console import Console
from tui_console.console.events import SettingsChanged
from tui_console.plugin_host.plugin_source import PluginSource
from tui_console.servers.server import Server
from tui_console.tools.events import Event, Notice, SourceChanged
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Failure, Tool
from tui_console.ui.controllers.checks.lint import Lint, Linted
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.functions import perform
from tui_console.ui.controllers.inspector.details import Details, Subject
from tui_console.ui.controllers.inspector.pages import app_of
from tui_console.ui.controllers.inspector.results import short_path
from tui_console.ui.controllers.sources.pages import source_pages
from tui_console.ui.controllers.sources.rows import BundledRow, SourceRow, left_out
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.controllers.tool_forms import ToolForms
from tui_console.ui.events import Focused
from tui_console.ui.keys import Handler, Handlers, Keymap
from tui_console.ui.lines.blocks import Block, note
from tui_console.ui.lines.rows import Moved, RowView
from tui_console.ui.lines.view import Chosen
from tui_console.ui.panes.workbench import Workbench

NO_SOURCE = "Choose a plugin or server in its pane first."


class SourceList(Controller):
    def __init__(
        self,
        console: Console,
        tasks: Tasks,
        keymap: Keymap,
        workbench: Workbench,
        details: Details,
        lint: Lint,
        forms: ToolForms,
    ) -> None:
        self._console = console
        self._tasks = tasks
        self._keymap = keymap
        self._workbench = workbench
        self._details = details
        self._lint = lint
        self._forms = forms
        self._plugins = workbench.plugin_rows
        self._servers = workbench.server_rows
        self._last_focused = self._plugins
        self._unfolded: dict[str, bool] = {}
        """What the user has folded or unfolded, by name."""
        self._listed: set[str] = set()
        self._told: dict[str, Failure | None] = {}
        self.refresh()

    def handlers(self) -> Handlers:
        return {"toggle": needing(lambda: self.row, self._toggle, NO_SOURCE), "reload": Handler(self._reload)}

    @property
    def row(self) -> SourceRow | None:
        """The row under the cursor, in the pane that last had the focus."""
        return row if isinstance(row := self._last_focused.current, SourceRow) else None

    @property
    def server_row(self) -> SourceRow | None:
        return row if isinstance(row := self._servers.current, SourceRow) else None

    def on_event(self, event: Event) -> None:
        match event:
            case SourceChanged(name):
                if source := self._console.toolbox.sources.get(name):
                    self._tell_of_failure(source)
                self.refresh()
            case SettingsChanged() | Linted():
                self.refresh()
            case Focused(RowView() as view) | Moved(RowView() as view) if view in (self._plugins, self._servers):
                self._last_focused = view
                if view.at is None and view.blocks and view.blocks[0].selectable:
                    view.put_cursor(0)
                self._show_details(view.current)
            case Chosen(_, BundledRow() as row):
                self._unfolded[""] = not row.is_unfolded
                self._draw()
            case Chosen(_, SourceRow(member=None) as row) if row.folds:
                self._unfolded[row.source.name] = not row.is_unfolded
                self._draw()
            case Chosen(_, SourceRow(member=Tool() as tool)):
                self._tasks.spawn(lambda: self._forms.run(tool))

    def refresh(self) -> None:
        self._tasks.soon(self._draw)

    async def _toggle(self, row: SourceRow) -> None:
        tool = row.member if isinstance(row.member, Tool) else None
        is_on = self._console.toolbox.is_on(tool) if tool else row.source.state != "off"
        await perform(self._console, "disable" if is_on else "enable", {"name": tool.id if tool else row.source.name})

    async def _reload(self) -> None:
        await perform(self._console, "reload", {"name": self.row.source.name if self.row else ""})

    def _tell_of_failure(self, source: ToolSource) -> None:
        """Tell once of each cause, since the pane may be out of sight."""
        if source.state == "starting":
            return
        failure, told = source.failure, self._told.get(source.name)
        self._told[source.name] = failure
        if failure and str(failure) != str(told):
            place = f"{short_path(failure.location.path)}:{failure.location.line}: " if failure.location else ""
            text = f"{source.name}: {place}{failure.message}"
            if isinstance(source, PluginSource) and source.lacks_settings:
                text += f"\nFor its settings form, press {self._keymap.label('go_to_plugins')}, and Enter on it."
            self._console.events.emit(Notice(text, "error"))
        elif told and not failure and source.state == "ready":
            self._console.events.emit(Notice(f"{source.name} works again."))

    def _draw(self) -> None:
        sources = [source for _, source in sorted(self._console.toolbox.sources.items())]
        offered = {tool.id for tool in self._console.offered}
        own = [source for source in sources if not source.bundled]
        plugins = [source for source in own if source.kind == "plugin"]
        rows: list[Block] = [row for source in plugins for row in self._rows(source, offered, len(plugins) == 1)]
        if bundled := [source for source in sources if source.bundled]:
            is_unfolded = self._unfolded.get("", not own)
            rows.append(BundledRow(*self._count(bundled, offered), is_unfolded=is_unfolded))
            shown = [source for source in bundled if is_unfolded or source.failure]
            rows += [row for source in shown for row in self._rows(source, offered)]
        self._fill(self._plugins, rows, "None loaded. New plugin, in the palette, writes one.")
        rows = [row for source in own if source.kind == "server" for row in self._rows(source, offered)]
        label = self._keymap.label
        self._fill(self._servers, rows, f"None yet. Press {label('go_to_servers')}, then {label('add_server')}.")
        self._listed = {source.name for source in sources}
        self._workbench.share_height()

    def _fill(self, view: RowView, rows: Sequence[Block], empty: str) -> None:
        """In the pane that has the focus, the cursor goes to a source that has just been added."""
        chosen = view.current
        view.replace(rows or note(empty))
        new = [at for at, row in enumerate(rows) if isinstance(row, SourceRow) and row.source.name not in self._listed]
        if view.has_focus and len(new) == 1:
            view.at = new[0]
        elif rows and view.at is None and (chosen or view.has_focus):
            view.at = 0
        if view.has_focus or (chosen and self._details.subject.key == chosen.key):
            self._show_details(view.current)

    def _count(self, sources: Sequence[ToolSource], offered: set[str]) -> tuple[str, bool]:
        """How many tools there are, as "3 of 8" where the role leaves some out, and whether it leaves out all."""
        tools = [tool for source in sources for tool in self._console.toolbox.tools_of(source)]
        in_role = sum(tool.id in offered or not tool.is_for_models for tool in tools)
        return str(in_role) if in_role == len(tools) else f"{in_role} of {len(tools)}", bool(tools) and not in_role

    def _rows(self, source: ToolSource, offered: set[str], is_alone: bool = False) -> list[SourceRow]:
        """List a source, and its members if it is unfolded, as the only plugin is at first."""
        flagged = {finding.tool for finding in self._lint.findings}
        tools, is_dim = self._count([source], offered)
        remark = tools if source.state == "ready" else source.state
        is_unfolded = self._unfolded.get(source.name, is_alone)
        rows = [SourceRow(source, None, remark, any(tool.id in flagged for tool in source.tools), is_dim, is_unfolded)]
        if not is_unfolded:
            return rows
        for tool in source.tools:
            remark = self._remark(tool, offered)
            rows.append(SourceRow(source, tool, remark, tool.id in flagged, tool.id not in offered))
        rows += [SourceRow(source, tool, is_dim=True) for tool in left_out(source)]
        if isinstance(source, Server):
            for resource in source.resources:
                rows.append(SourceRow(source, resource, "subscribed" if resource.uri in source.subscribed else ""))
            rows += [SourceRow(source, template) for template in source.templates]
            rows += [SourceRow(source, prompt) for prompt in source.prompts]
        return rows

    def _remark(self, tool: Tool, offered: set[str]) -> str:
        if tool.id in offered or self._console.toolbox.sources[tool.source].state != "ready":
            return "app" if app_of(tool) else ""
        if not self._console.toolbox.is_on(tool):
            return "off"
        return "not in role" if tool.is_for_models else "by hand"

    def _show_details(self, row: Block | None) -> None:
        if isinstance(row, SourceRow):
            pages = source_pages(row, self._lint.findings)
            self._details.show(Subject(row.key, pages, lambda: row.location, about=row.source.name))
        else:
            self._details.show(Subject())
