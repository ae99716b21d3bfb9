"""What tools need from the layers above them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from tui_console.tools.call import Call
from tui_console.tools.messages import Reply, Request
from tui_console.tools.tool import Json

Answer = Literal["once", "always", "no"]


@dataclass(frozen=True)
class Elicited:
    action: Literal["accept", "decline", "cancel"]
    content: Json | None = None


class HostError(Exception):
    """The host cannot do what a tool asked; the message says why."""


class User(Protocol):
    """Whoever answers questions: the screen, the command line's `--yes`, or a scenario."""

    async def approve(self, call: Call) -> tuple[Answer, Json]:
        """May this call run? Returns the answer and the arguments (`call.sent`, or an edit of them).

        For a call that `is_guess`, the question is whether the user meant it, and no blanket yes answers that.
        """

    async def confirm(self, question: str, call: Call | None, can_remember: bool) -> Answer: ...

    async def elicit(self, source: str, message: str, schema: Json) -> Elicited: ...

    def open_url(self, source: str, url: str) -> None:
        """Send the user to a page, such as a sign-in."""


class Host(Protocol):
    async def chosen_model(self) -> str:
        """The name of the model that `ask_model` would ask. Raises HostError."""

    async def ask_model(self, request: Request, call: Call | None) -> Reply:
        """Ask the current model outside the chat, and run none of its calls. Raises HostError, also for `builtin`."""

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One vector of length 1 for each text. Raises HostError."""

    async def confirm(self, question: str, call: Call | None, every_time: bool = False) -> bool:
        """Yes without asking where the user approved the call or said "always", unless `every_time`."""

    async def elicit(self, source: str, message: str, schema: Json) -> Elicited: ...

    def open_url(self, source: str, url: str) -> None: ...
