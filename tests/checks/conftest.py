import pytest

from tests.checks.shop import open_shop
from tui_console.tools.messages import Message, Reply, ToolRequest


class Scripted:
    """A model that gives these replies: each a text, or a list of (tool, arguments)."""

    name = "scripted"

    def __init__(self, *replies):
        self.replies = list(replies)

    async def reply(self, request, emit):
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            return Reply(Message("assistant", reply, model=self.name))
        calls = tuple(ToolRequest(f"id{len(self.replies)}{n}", *call) for n, call in enumerate(reply))
        return Reply(Message("assistant", calls=calls, model=self.name))


@pytest.fixture
def shop(folder):
    return open_shop(folder)


@pytest.fixture
def recording(shop, open_console):
    """`console, recorder = await recording(*replies)` gives a console on the shop whose model says `replies`."""
    from tui_console.checks.functions import CheckFunctions

    async def open_it(*replies, **options):
        console = await open_console(**{"only": ["shop"]} | options)
        console.stand_in_model = Scripted(*replies)
        return console, CheckFunctions.of(console).recorder

    return open_it
