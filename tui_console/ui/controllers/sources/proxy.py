"""Shows the calls that other clients make through `proxy` and `serve`, and copies the entry that sets one up."""

import asyncio
import re
import shlex
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from tui_console.base.errors import UserError
from tui_console.config.targets import name_for
from tui_console.console.console import Console
from tui_console.servers.proxy import entries
from tui_console.servers.proxy.capture import captures_folder
from tui_console.servers.proxy.following import Follower, is_current, is_running
from tui_console.tools.call import Call
from tui_console.tools.events import CallUpdated
from tui_console.tools.tool import Json
from tui_console.ui.controllers.checks.lint import finding_blocks
from tui_console.ui.controllers.controller import Controller, needing
from tui_console.ui.controllers.inspector import pages
from tui_console.ui.controllers.inspector.call_list import CallList
from tui_console.ui.controllers.inspector.details import Details
from tui_console.ui.controllers.inspector.rows import Group
from tui_console.ui.controllers.sources.rows import SourceRow
from tui_console.ui.controllers.sources.source_list import NO_SOURCE, SourceList
from tui_console.ui.controllers.tasks import Tasks
from tui_console.ui.dialogs.picker import pick
from tui_console.ui.events import Copied
from tui_console.ui.keys import Handlers
from tui_console.ui.lines.blocks import Block, Paragraph, note, section
from tui_console.ui.lines.tree import tree

if TYPE_CHECKING:
    from tui_console.checks.findings import Finding
    from tui_console.servers.proxy.traffic import Traffic

PAUSE = 0.1
"""Seconds between two looks at captures that keep growing."""


class _Client:
    """One proxy's heading in the inspector."""

    def __init__(self, traffic: "Traffic", source: str) -> None:
        self.traffic = traffic
        self.source = source
        logs, wire = lambda: pages.logs_page(traffic.logs), lambda: pages.wire_page(traffic.frames)
        self.group = Group("", {"Session": self._overview, "Logs": logs, "Wire": wire})
        self.linted: dict[str, Json] = traffic.tools
        self.findings: list[Finding] = []

    @property
    def title(self) -> str:
        flaws = len(self.findings) + len(self.traffic.flaws)
        return f"{self.traffic.client or 'A client'} → {self.source}" + (f" △ {flaws}" if flaws else "")

    def _overview(self) -> list[Block]:
        header = self.traffic.header
        blocks: list[Block] = [Paragraph(self.title, "strong")]
        command = shlex.join(entries.proxied_command(header)) if "command" in header else "tuiconsole serve"
        blocks += note(f"{command}\n{'Connected.' if is_running(header.get('pid')) else 'It has ended.'}")
        blocks += section("Flaws", pages.bullets(self.traffic.flaws, "warning") + finding_blocks(self.findings))
        return blocks + [
            block for side, said in self.traffic.introductions.items() for block in section(side, tree(said))
        ]


class ProxiedCalls(Controller):
    def __init__(
        self,
        console: Console,
        tasks: Tasks,
        calls: CallList,
        details: Details,
        sources: SourceList,
        add_server: Callable[[Json], Awaitable[object]],
    ) -> None:
        self._console = console
        self._tasks = tasks
        self._calls = calls
        self._details = details
        self._sources = sources
        self._add_server = add_server
        self._follower = Follower()
        self._reading = asyncio.Lock()
        self._clients: dict[str, _Client] = {}
        self._origins: WeakKeyDictionary[Call, tuple[_Client, str]] = WeakKeyDictionary()
        """For each call, who made it, and the name by which it knew the tool."""
        tasks.soon(self._catch_up, PAUSE)

    def handlers(self) -> Handlers:
        return {"copy_client_entry": needing(lambda: self._sources.row, self._copy_entry, NO_SOURCE)}

    async def prepare(self, call: Call) -> bool:
        """Point a client's call at the console's own copy of its tool. Returns whether there is one."""
        if call not in self._origins:
            return True
        client, name = self._origins[call]
        header, config = client.traffic.header, self._console.config
        if "command" in header and not entries.matching_server(header, config):
            cwd, words = Path(str(header.get("cwd"))), entries.proxied_command(header)
            is_elsewhere = cwd != config.options.folder.resolve()
            target = shlex.join(entries.with_absolute_paths(words, cwd) if is_elsewhere else words)
            await self._add_server({"target": target, "name": config.free_server_name(client.source)})
            if not (added := entries.matching_server(header, config)):
                return False
            if is_elsewhere and cwd.is_dir():
                self._console.save({("servers", added, "cwd"): str(cwd)})
        if not (tool := self._own_tool(header, name)):
            raise UserError(f"No plugin here has {name}. Start the console with the plugin that is being served.")
        call.tool = tool
        await self._console.toolbox.resolve(tool)
        self._console.events.emit(CallUpdated(call))
        return True

    def _own_tool(self, header: Json, name: str) -> str | None:
        if "command" in header:
            server = entries.matching_server(header, self._console.config)
            return server and f"{server}.{name}"
        sources = sorted(self._console.toolbox.sources.values(), key=lambda source: source.bundled)
        tools = [tool for source in sources if source.section == "plugins" for tool in source.tools]
        return next((tool.id for tool in tools if name in (tool.name, re.sub(r"[^\w-]", "_", tool.id))), None)

    async def _catch_up(self) -> None:
        async with self._reading:
            secrets, watcher = self._console.config.secrets, self._console.watcher
            watched = [captures_folder(), *self._follower.linked]
            watcher.watch(self, watched, lambda _: self._tasks.soon(self._catch_up, PAUSE))
            records = await asyncio.to_thread(lambda: secrets.mask(self._follower.read()))
            if self._follower.linked != watched[1:]:
                self._tasks.soon(self._catch_up)
            changed: dict[_Client, dict[Call, None]] = {}
            for number, record in enumerate(records):
                if client := self._client_of(record):
                    changed.setdefault(client, {}).update(dict.fromkeys(client.traffic.add(record)))
                if number % 50 == 49:
                    await asyncio.sleep(0)  # so that a backlog holds up no key
            for client, calls in changed.items():
                await self._show(client, list(calls))

    def _client_of(self, record: Json) -> _Client | None:
        if "capture" in record and record["session"] not in self._clients:
            from tui_console.servers.proxy.traffic import Traffic

            command, *arguments = entries.proxied_command(record)
            name = entries.matching_server(record, self._console.config) or record.get("server")
            name = name or name_for({"command": command, "args": arguments})
            self._clients[record["session"]] = _Client(Traffic(record), str(name) if "command" in record else "serve")
        return self._clients.get(record["session"])

    async def _show(self, client: _Client, calls: list[Call]) -> None:
        traffic = client.traffic
        if not (traffic.frames or traffic.logs) or not is_current(traffic.header.get("pid"), traffic.last_active):
            return
        if traffic.running and not is_running(traffic.header.get("pid")):
            calls += traffic.abandon()
        if traffic.tools is not client.linted:
            from tui_console.checks.lint.linter import check_definitions

            client.linted = traffic.tools
            client.findings = await asyncio.to_thread(check_definitions, client.source, list(traffic.tools.values()))
        client.group.text = client.title
        self._calls.add_group(client.group)
        for call in calls:
            if call not in self._origins:
                self._origins[call] = client, call.tool
                is_proxied = "command" in traffic.header
                call.tool = f"{client.source}.{call.tool}" if is_proxied else self._own_tool({}, call.tool) or call.tool
                self._calls.add_call(client.group, call)
            else:
                self._console.events.emit(CallUpdated(call))
            await asyncio.sleep(0)
        self._details.refresh()

    async def _copy_entry(self, row: SourceRow) -> None:
        files = {name: form.file for name, form in entries.CLIENTS.items()}
        if client := await pick(f"Use {row.source.name} in a client", files):
            text = entries.entry_text(client, row.source, self._console.config)
            self._console.events.emit(Copied(text, f"the entry for {files[client]}"))
