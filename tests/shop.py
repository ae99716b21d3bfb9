"""A plugin and a scripted model that the chat, console and screen tests share."""

import asyncio
import itertools

from tests.support import write
from tui_console.models.protocol import Reasoning, Sent, Text
from tui_console.tools.messages import Message, Reply, ToolRequest, Usage

SHOP = '''
import asyncio
from typing import Literal
from pydantic import BaseModel
from tui_console import Context, tool

class Item(BaseModel):
    sku: str
    count: int = 1

class ShopPlugin:
    """Sells fruit."""

    @tool
    def price(self, fruit: Literal["apple", "pear"]) -> dict:
        """Tell the price of a fruit."""
        print("looking up", fruit)
        return {"fruit": fruit, "price": {"apple": 3}[fruit]}

    @tool
    def echo(self, text: str) -> str:
        """Repeat a text."""
        return text

    @tool
    def order(self, items: list[Item], gift: Item | None = None, note: str | None = "none") -> dict:
        """Order some items."""
        return {"items": items, "gift": gift, "note": note}

    @tool(destructive=True)
    async def wipe(self, shelf: str, ctx: Context) -> str:
        """Empty a shelf."""
        return f"wiped {shelf}" if await ctx.confirm("Really?") else "left alone"

    @tool
    async def wait(self, ctx: Context) -> None:
        """Wait for ever."""
        ctx.progress(3, 5, "counting")
        await asyncio.Event().wait()

    @tool
    async def slogan(self, ctx: Context) -> str:
        """Make up a slogan."""
        return await ctx.ask_model("a slogan, please")
'''


def shop():
    """Writes the plugin, and returns the options that load it and the console's own plugin."""
    return {"plugins": [str(write("shop.py", SHOP))], "only": ["shop", "console"]}


HANG = object()


class ScriptedModel:
    """Each step is a text, a list of (tool, arguments), an exception, or a tuple of deltas that may end in HANG."""

    name = "scripted"

    def __init__(self, *steps):
        self.steps, self.requests, self._ids = list(steps), [], itertools.count()

    async def reply(self, request, emit):
        self.requests.append(request)
        emit(Sent({"system": request.system}, {tool.id: 10 for tool in request.tools}))
        step = self.steps.pop(0)
        if isinstance(step, Exception):
            raise step
        if isinstance(step, list):
            return Reply(Message("assistant", calls=tuple(ToolRequest(f"c{next(self._ids)}", *call) for call in step)))
        deltas = (Text(step),) if isinstance(step, str) else step
        for delta in deltas:
            await asyncio.Event().wait() if delta is HANG else emit(delta)
        text, reasoning = ("".join(d.text for d in deltas if isinstance(d, kind)) for kind in (Text, Reasoning))
        return Reply(Message("assistant", text, reasoning=reasoning, model=self.name), Usage(10, 2, 0.001))
