"""Opens the consoles that a probe works in. They run processes of their own, and nobody is asked anything in them."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from tui_console.checks.scenarios.running.consoles import start_sources
from tui_console.checks.scenarios.running.stand_ins import ScenarioStandIns
from tui_console.config.options import Options
from tui_console.config.tables.server import ServerSettings
from tui_console.console.console import Console
from tui_console.models.protocol import Delta
from tui_console.tools.messages import Message, Reply, Request
from tui_console.tools.tool import Json


class _NoModel:
    """Stands in for the model, so that a tool which asks one costs nothing."""

    name = "probe"

    async def reply(self, request: Request, emit: Callable[[Delta], None]) -> Reply:
        return Reply(Message("assistant", "OK."))


@asynccontextmanager
async def probing_console(options: Options, changes: Callable[[ServerSettings], Json]) -> AsyncIterator[Console]:
    """Start the sources, with changes to each server's settings, and wait for them. Raises UserError."""
    console = Console(replace(options, read_only=True), ScenarioStandIns())  # with no step, it declines everything
    console.stand_in_model = _NoModel()
    servers = console.config.servers
    for name, entry in servers.items():
        if entry.settings:
            servers[name] = replace(entry, settings=entry.settings.model_copy(update=changes(entry.settings)))
    try:
        await start_sources(console)
        yield console
    finally:
        await console.close()
