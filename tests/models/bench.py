"""The real chat loop and models, around tools that a test defines by their schemas."""

import asyncio
import inspect
import json
from pathlib import Path

import pytest
import tomli_w

from tests.support import ScriptedUser
from tui_console.chat.asker import Asker
from tui_console.chat.chat import Chat
from tui_console.chat.events import ExchangeEnded, Streamed
from tui_console.config.config import Config
from tui_console.config.options import Options
from tui_console.config.tables.model import RoleSettings
from tui_console.models.protocol import Text
from tui_console.models.selector import ModelSelector
from tui_console.tools.consent import Consent
from tui_console.tools.events import Events, Notice
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Result, Tool
from tui_console.tools.toolbox import Toolbox

shared_loop = pytest.mark.asyncio(loop_scope="session")


def make_tool(tool_id, description="Does it.", schema=None, needs_approval=False, **fields):
    """Each keyword is a required field, with its type or its schema."""
    fields = {name: {"type": field} if isinstance(field, str) else field for name, field in fields.items()}
    schema = {"type": "object", "properties": fields, "required": list(fields)} if schema is None else schema
    return Tool(*tool_id.split(".", 1), description, schema, needs_approval=needs_approval)


WEATHER = make_tool("weather.get_weather", "Get the weather in a city.", city="string")
TIME = make_tool("system.get_time", "Get the time.")


class Source(ToolSource):
    kind = "plugin"

    def __init__(self, name, bench):
        super().__init__(name, bench.events, bench.config.secrets)
        self.bench = bench

    async def call(self, tool, arguments, call):
        self.bench.ran.append((tool.id, arguments))
        result = self.bench.results.get(tool.id, f"{tool.name} ran with {json.dumps(arguments)}")
        result = await result() if inspect.iscoroutinefunction(result) else result
        return result if isinstance(result, Result) else Result(result)

    async def restart(self):
        self.set_ready(self.tools)


class Bench:
    def __init__(self, process, endpoint=None, tools=(WEATHER, TIME), cli=None, **settings):
        self.ran, self.results, self.seen, self.chosen = [], {}, [], None
        self._write(endpoint, settings)
        self.config, self.events = Config(Options(trust=True, **cli or {})), Events()
        self.events.subscribe(self.seen.append)
        self.toolbox = Toolbox(self.config, self.events, Consent(self.config, ScriptedUser("no"), remember=False))
        self.models = ModelSelector(self.config, self.events, False, process)
        self.asker = Asker(self.events, self.config.secrets, lambda: self.models.get(self.chosen))
        self.chat = Chat(self.toolbox, self.asker, RoleSettings)
        self.say = self.chat.say
        self.offer(tools)

    def _write(self, endpoint, settings):
        named = {"name": endpoint.model, "api_base": endpoint.url} if endpoint else {}
        Path("config.toml").write_text(tomli_w.dumps({"model": named | {"embeddings": "off"} | settings}))

    def switch(self, endpoint, **settings):
        self._write(endpoint, settings)
        self.config.reload()

    def offer(self, tools):
        for name in list(self.toolbox.sources):
            self.toolbox.remove(name)
        for name in {tool.source for tool in tools}:
            self.toolbox.add(source := Source(name, self))
            source.set_ready(tool for tool in tools if tool.source == name)

    async def ask(self, text="go"):
        """A turn that has to succeed."""
        turn = await self.say(text)
        assert turn.error is None, turn.error
        return turn

    async def interrupt(self, text, when):
        """A turn that is cancelled once `when` holds."""
        task = asyncio.create_task(self.say(text))
        while not (when() or task.done()):
            await asyncio.sleep(0.002)
        task.cancel()
        await asyncio.wait([task])

    @property
    def exchanges(self):
        return [event.exchange for event in self.seen if isinstance(event, ExchangeEnded)]

    @property
    def notes(self):
        return "\n".join(note for exchange in self.exchanges for note in exchange.notes)

    @property
    def told(self):
        return [event.text for event in self.seen if isinstance(event, Notice)]

    def streamed(self, kind=Text):
        """What a viewer shows of all exchanges."""
        shown = {}
        for event in self.seen:
            if isinstance(event, Streamed) and isinstance(event.delta, kind):
                before = "" if event.delta.replaces else shown.get(event.exchange, "")
                shown[event.exchange] = before + event.delta.text
        return "".join(shown.values())
