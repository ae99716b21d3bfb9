"""`help`, which answers from the console's real state: what is loaded, what to try, and which key."""

import re
from collections.abc import Mapping

from tui_console.api.tools import tool
from tui_console.base.text import count
from tui_console.console import describe
from tui_console.console.console import Console
from tui_console.console.functions.sources import with_name
from tui_console.tools.tool import Tool

MAX_LINES = 8
"""How many tools, and how many keys, an answer about a topic names."""
FIRST_KEYS = ("palette", "switch_model", "run_tool", "save_chat_as_test", "help", "quit")
_FILLER = {"the", "how", "can", "for", "with", "about", "what", "does", "and", "which", "you", "this", "use", "help"}


class HelpFunctions:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._toolbox = console.toolbox

    @tool(read_only=True)
    async def help(self, topic: str = "") -> str:
        """Explain what this console can do, and its keys."""
        await self._toolbox.settle_after_launch()
        return self._about(topic.strip()) if topic.strip() else await self._overview()

    async def _overview(self) -> str:
        console = self._console
        sources = [source for _, source in sorted(self._toolbox.sources.items())]
        own = [describe.describe_source(s, self._toolbox.tools_of(s), details=False) for s in sources if not s.bundled]
        bundled = [source.name for source in sources if source.bundled and source.state == "ready"]
        keys = [key for key in console.keys() if key.action in FIRST_KEYS]  # noqa: SIM118
        return _sections(
            {
                f"The model is {await console.describe_model()}, in the role {console.role_name}, with "
                f"{count(len(console.offered), 'tool')}.": None,
                "Yours:": own or ['none yet. Say "create a plugin called notes", or start with --plugin or --mcp.'],
                f"Bundled: {', '.join(bundled)}.": None if bundled else [],
                "Try:": describe.suggestions(console.offered, self._toolbox.sources),
                "Say it, or type it after a slash:": [", ".join(each.name for each in console.own_plugin.tools)],
                "Keys:": [f"{key.label}  {key.title}" for key in keys],
                'Ask about one thing with "help TOPIC": a tool, a source, keys, models, tests.': None,
            }
        )

    def _about(self, topic: str) -> str:
        toolbox, keys = self._toolbox, self._console.keys()
        if source := toolbox.sources.get(topic):
            return describe.describe_source(source, toolbox.tools_of(source), details=True)
        if named := with_name(toolbox.tools, topic):
            return "\n\n".join(map(describe.describe_tool, named))
        words = _stems(topic)
        if words & {"key", "keyb", "shor", "hotk"}:
            return _sections({"Keys:": [f"{key.label}  {key.title}" for key in keys]}) or "Only the screen has keys."

        def fit(each: Tool) -> tuple[int, int]:
            return len(words & _stems(each.name)), len(words & _stems(f"{each.source} {describe.summary(each)}"))

        tools = sorted((each for each in toolbox.tools if any(fit(each))), key=fit, reverse=True)[:MAX_LINES]
        found = {
            "Tools:": [f"/{describe.signature(each)}  {describe.summary(each)}" for each in tools],
            "Keys:": [f"{key.label}  {key.title}" for key in keys if words & _stems(key.title)][:MAX_LINES],
            "Roles:": list(self._console.roles) if "role" in words else [],
        }
        return _sections(found) or f'Nothing here is about {topic!r}. "help" alone shows what there is.'


def _stems(text: str) -> set[str]:
    """Gives the first letters of each word, which match its other forms well enough."""
    return {word.removesuffix("s")[:4] for word in re.findall(r"[a-z]{3,}", text.lower()) if word not in _FILLER}


def _sections(sections: Mapping[str, list[str] | None]) -> str:
    """Writes each heading with its lines. None stands for a heading alone, and one with no lines is left out."""
    parts = [
        "\n".join([heading, *(f"  {line}" for entry in lines or () for line in entry.splitlines())])
        for heading, lines in sections.items()
        if lines != []
    ]
    return "\n".join(parts)
