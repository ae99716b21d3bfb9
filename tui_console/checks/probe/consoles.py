"""Opens the consoles that a probe works in. They run processes of their own, and nobody is asked anything in them."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from tui_console.base.errors import UserError
from tui_console.config.options import Options
from tui_console.config.tables.server import ServerSettings
from tui_console.console.console import Console
from tui_console.models.protocol import Delta, Message, Reply, Request
from tui_console.tools.call import Call
from tui_console.tools.host import Answer, Elicited
from tui_console.tools.tool import Json


class _NoUser:
    """Declines whatever a tool asks."""

    async def approve(self, call: Call) -> tuple[Answer, Json]:
        return "no", call.sent

    async def confirm(self, question: str, call: Call | None, can_remember: bool) -> Answer:
        return "no"

    async def elicit(self, source: str, message: str, schema: Json) -> Elicited:
        return Elicited("decline")

    def open_url(self, source: str, url: str) -> None:
        pass


class _NoModel:
    """Stands in for the model, so that a tool which asks one costs nothing."""

    name = "probe"

    @property
    def model(self) -> "_NoModel":
        return self

    async def reply(self, request: Request, emit: Callable[[Delta], None]) -> Reply:
        return Reply(Message("assistant", "OK."))

    def canned(self, call: Call) -> None:
        return None


@asynccontextmanager
async def probing_console(options: Options, changes: Callable[[ServerSettings], Json]) -> AsyncIterator[Console]:
    """Start the sources, with changes to each server's settings, and wait for them. Raises UserError."""
    console = Console(replace(options, read_only=True), _NoUser(), stand_ins=_NoModel())
    try:
        if console.config.problems:
            raise UserError("\n".join(console.config.problems))
        servers = console.config.servers
        for name, entry in servers.items():
            if entry.settings:
                servers[name] = replace(entry, settings=entry.settings.model_copy(update=changes(entry.settings)))
        console.start()
        await console.toolbox.settle()
        yield console
    finally:
        await console.close()
