import pytest

from benchmarks.sentence_sets import parse_tools
from tests.ranking.rankers import open_ranker
from tui_console.models.builtin.model import BuiltinModel
from tui_console.models.protocol import Text
from tui_console.tools.messages import Message, Request
from tui_console.tools.toolbox import HELD


class Chat:
    """A chat in which each reply comes from a new model, so that all it knows is in the messages."""

    def __init__(self, ranker, tools):
        self.ranker, self.messages = ranker, []
        self.ran, self.held = [], []
        self.tools = parse_tools(tools) if isinstance(tools, str) else tools

    async def say(self, text, result="done", failed=False):
        """The call that was made, as its tool's name and its arguments, or None. `answer` is what was said."""
        calls = await self.steps(text, result, failed)
        assert len(calls) <= 1
        return calls[0] if calls else None

    async def steps(self, text, result="done", failed=False):
        """All the calls that were chosen. Nobody confirms a guess."""
        message, made = await self._reply(Message("user", text)), []
        while message.calls:
            [call] = message.calls
            made.append((call.tool.partition(".")[2], call.arguments))
            (self.held if call.is_guess else self.ran).append(made[-1])
            text, has_failed = (HELD, True) if call.is_guess else (result, failed)
            message = await self._reply(Message("tool", text, call_id=call.id, failed=has_failed))
        return made

    async def _reply(self, message):
        self.messages.append(message)
        deltas = []
        reply = await BuiltinModel(self.ranker).reply(Request("", self.messages, self.tools), deltas.append)
        self.messages.append(reply.message)
        self.answer = "".join(delta.text for delta in deltas if isinstance(delta, Text))
        assert self.answer == reply.message.text
        return reply.message


@pytest.fixture
async def chat_with(folder):
    """`chat_with(tools)` starts a chat that goes by words alone."""
    async with open_ranker("off") as ranker:
        yield lambda tools: Chat(ranker, tools)
