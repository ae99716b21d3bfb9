"""The language model that drafts cases and rewrites descriptions."""

import asyncio
import json
from collections.abc import Callable, Sequence

from tui_console.base.errors import UserError
from tui_console.chat.events import Exchange
from tui_console.checks.evals.running import asker_for
from tui_console.models.protocol import Model
from tui_console.secrets.masking import Secrets
from tui_console.tools.messages import Message, Request
from tui_console.tools.tool import Tool

SYSTEM = "You help the author of tools for language models. Reply with only what is asked for, and no remarks."
LONGEST_SCHEMA = 3000


class Writer:
    def __init__(self, model: Model, secrets: Secrets, tell: Callable[[str], object], jobs: int) -> None:
        """Raises UserError for a model that cannot write."""
        if model.name == "builtin":
            raise UserError("The built-in model cannot write. Name a language model with --writer.")
        self.name = model.name
        self._asker = asker_for(model, secrets, tell)
        self._room = asyncio.Semaphore(jobs)

    async def write_all(self, prompts: Sequence[str]) -> list[str]:
        """Get the answer to each prompt; an empty one where it was cut off. Raises ModelError."""
        tasks = [asyncio.create_task(self._write(prompt)) for prompt in prompts]
        try:
            return await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _write(self, prompt: str) -> str:
        async with self._room:
            reply = await self._asker.ask(Request(SYSTEM, (Message("user", prompt),)), Exchange(self.name))
        return "" if reply.cut_off else reply.message.text


def describe(tool: Tool, with_parameters: bool = True) -> str:
    """Describe a tool for a writer."""
    line = f"{tool.id}: {' '.join(tool.description.split()) or '(no description)'}"
    parameters = json.dumps(tool.schema, ensure_ascii=False)[:LONGEST_SCHEMA]
    return f"{line}\nIts parameters: {parameters}" if with_parameters else line
