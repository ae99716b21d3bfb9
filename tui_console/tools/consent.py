"""Asks the user before harm can be done, and remembers "always"."""

from tui_console.base.files import Memory
from tui_console.config.config import Config
from tui_console.tools.call import Call
from tui_console.tools.host import Answer, User
from tui_console.tools.tool import Json


class Consent:
    """An "always" holds for one tool from one origin in one folder, and only where somebody is there to be asked."""

    def __init__(self, config: Config, user: User, remember: bool) -> None:
        self.user = user
        self._folder = str(config.options.folder.resolve())
        self._memory = Memory("approvals") if remember else None

    @property
    def remembered(self) -> dict[str, str]:
        """The origin of each tool that no longer asks, by its id."""
        return dict(self._memory.get(self._folder, {})) if self._memory else {}

    def always_allows(self, call: Call) -> bool:
        return self.remembered.get(call.tool) == call.origin

    def revoke(self, tool: str) -> None:
        self._store({other: origin for other, origin in self.remembered.items() if other != tool})

    async def approve(self, call: Call) -> Json | None:
        """The arguments to run the call with, or None if it may not run."""
        if self.always_allows(call) and not call.is_guess:
            return call.sent
        answer, arguments = await self.user.approve(call)
        return arguments if self._accept(answer, call) else None

    async def confirm(self, question: str, call: Call | None, every_time: bool = False) -> bool:
        if call is None:
            return await self.user.confirm(question, call, can_remember=False) != "no"
        call.asked = True
        if not every_time and (call.approved or self.always_allows(call)):
            return True
        with call.waiting_for_user():
            answer = await self.user.confirm(question, call, can_remember=not every_time)
        call.declined |= answer == "no"
        return answer != "no" if every_time else self._accept(answer, call)

    def _accept(self, answer: Answer, call: Call) -> bool:
        if answer == "always":
            self._store(self.remembered | {call.tool: call.origin})
        return answer != "no"

    def _store(self, tools: dict[str, str]) -> None:
        if self._memory:
            self._memory.set(self._folder, tools)
