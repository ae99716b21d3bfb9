"""The user's answers when nobody is there to ask."""

import sys
import webbrowser

from tui_console.base.text import printable
from tui_console.tools import schema as schemas
from tui_console.tools.call import Call
from tui_console.tools.host import Answer, Elicited
from tui_console.tools.tool import Json


class Unattended:
    """Says no to everything, or yes to everything, and tells stderr what it refused."""

    def __init__(self, yes: bool = False) -> None:
        self._yes = yes

    async def approve(self, call: Call) -> tuple[Answer, Json]:
        if call.is_guess:
            return "no", call.sent
        return self._answer(f"Allow the model to call {call.tool}?"), call.sent

    async def confirm(self, question: str, call: Call | None, can_remember: bool) -> Answer:
        return self._answer(question)

    async def elicit(self, source: str, message: str, schema: Json) -> Elicited:
        """A form can be accepted only where its defaults fill it."""
        defaults = schemas.defaults(schema)
        if set(schemas.required(schema)) - defaults.keys():
            _tell(f"{source} asks: {message}\nDeclined, since there is nobody to fill in the form.")
            return Elicited("decline")
        return Elicited("decline") if self._answer(message) == "no" else Elicited("accept", defaults)

    def open_url(self, source: str, url: str) -> None:
        _tell(f"{source} asks you to open {url}")
        if sys.stderr.isatty() and url.startswith(("http://", "https://")):
            webbrowser.open(url)

    def _answer(self, question: str) -> Answer:
        if not self._yes:
            _tell(f"{question}\nAnswered no. Pass --yes to answer yes.")
        return "once" if self._yes else "no"


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr)
