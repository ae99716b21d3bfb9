"""Stands in for the user, and for the tools that must not run."""

from collections import deque
from collections.abc import Sequence

from tui_console.checks.scenarios.format.scenario import Canned, ExpectedCall
from tui_console.checks.scenarios.running.matching import as_text, difference, is_choice, is_named
from tui_console.checks.scenarios.running.verdict import Fault, is_forbidden
from tui_console.console.console import Console
from tui_console.tools.call import Call
from tui_console.tools.host import Answer, Elicited
from tui_console.tools.tool import Json, Result


class Script:
    """Says yes to each listed call once, and no to everything else."""

    def __init__(
        self,
        listed: Sequence[ExpectedCall] = (),
        canned: Sequence[Canned] = (),
        forbidden: Sequence[str] = (),
        forms: Sequence[Json] = (),
    ) -> None:
        self.calls: list[Call] = []
        """The calls that got as far as running or being asked about."""
        self._unused, self._canned, self._forbidden, self._forms = list(listed), canned, forbidden, deque(forms)
        self._listed = listed
        self._approved: dict[Call, bool] = {}

    def direct(self, console: Console) -> None:
        console.consent.user, console.toolbox.stand_in = self, self._stand_in

    @property
    def running(self) -> list[Call]:
        return [call for call in self.calls if call.state == "running"]

    def unasked(self) -> Fault | None:
        """An answer that nothing asked for: a tool may have lost its question. A canned tool asks nothing."""
        for one in self._listed:
            calls = [call for call in self.calls if call.ok and is_choice(one, call)]
            ran = [call for call in calls if not any(is_named(call.tool, canned.tool) for canned in self._canned)]
            if "approve" in one.model_fields_set and ran and self._approved.keys().isdisjoint(ran):
                return Fault("tool", f"{ran[0].tool} ran without asking, though `approve` answers a question of its.")
        if self._forms:
            return Fault("tool", f"No form asked for {', '.join(self._forms[0]) or 'an answer'}, which `forms` gives.")
        return None

    async def approve(self, call: Call) -> tuple[Answer, Json]:
        return "once" if self._approves(call) else "no", call.sent

    async def confirm(self, question: str, call: Call | None, can_remember: bool) -> Answer:
        """A question that names no call gets a yes only if each call that could be asking would."""
        asking = [call] if call else self.running
        return "once" if asking and all(map(self._approves, asking)) else "no"

    async def elicit(self, source: str, message: str, schema: Json) -> Elicited:
        return Elicited("accept", self._forms.popleft()) if self._forms else Elicited("decline")

    def open_url(self, source: str, url: str) -> None:
        """Nobody is there to sign in."""

    def _approves(self, call: Call) -> bool:
        if call not in self._approved:
            fitting = [one for one in self._unused if is_choice(one, call) and not (one.optional and one.error)]
            narrowest = max(fitting, key=lambda one: len(one.arguments) + len(one.arguments_match), default=None)
            if narrowest:
                self._unused.remove(narrowest)
            self._approved[call] = bool(narrowest and narrowest.approve)
        return self._approved[call]

    def _stand_in(self, call: Call) -> Result | None:
        if call not in self.calls:
            self.calls.append(call)
        if call.by_model and is_forbidden(call, self._forbidden):
            return Result.failed("This tool may not be used here.")
        for_tool = [canned for canned in self._canned if is_named(call.tool, canned.tool)]
        for canned in for_tool:
            if not difference(canned.arguments, call.arguments):
                data = None if isinstance(canned.result, str) else canned.result
                return Result.failed(canned.error) if canned.error else Result(as_text(canned.result), data)
        return Result.failed("This tool is canned, and no canned result fits these arguments.") if for_tool else None
