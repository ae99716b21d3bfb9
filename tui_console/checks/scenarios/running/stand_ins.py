"""Stands in for the user, the model and the tools that must not run."""

from collections import deque
from collections.abc import Sequence

from tui_console.checks.scenarios.format.scenario import Canned, ExpectedCall
from tui_console.checks.scenarios.running.matching import as_text, difference, is_choice, is_named
from tui_console.checks.scenarios.running.verdict import StepFault, is_forbidden
from tui_console.models.protocol import Model
from tui_console.tools.call import Call
from tui_console.tools.host import Answer, Elicited
from tui_console.tools.tool import Json, Result


class ScenarioStandIns:
    """Says yes to each listed call once, and no to everything else. A console keeps one for all of its steps."""

    def __init__(self) -> None:
        self._answered: set[int] = set()
        self.begin_step()

    def begin_chat(self) -> None:
        self._answered.clear()
        self.begin_step()

    def begin_step(
        self,
        listed: Sequence[ExpectedCall] = (),
        canned: Sequence[Canned] = (),
        forbidden: Sequence[str] = (),
        forms: Sequence[Json] = (),
    ) -> None:
        self.model: Model | None = None
        """Answers in place of the configured model."""
        self.calls: list[Call] = []
        """The calls that got as far as running or being asked about."""
        self._listed = listed
        self._unused = list(listed)
        self._canned = canned
        self._forbidden = forbidden
        self._forms = deque(forms)
        self._approved: dict[Call, bool] = {}

    @property
    def running(self) -> list[Call]:
        return [call for call in self.calls if call.state == "running"]

    def has_run(self, call: Call) -> bool:
        """Tells whether the call really reached its tool."""
        is_held_back = any(is_named(call.tool, canned.tool) for canned in self._canned) or self._is_banned(call)
        return call.state in ("ok", "failed", "cancelled") and not is_held_back

    def unasked(self) -> StepFault | None:
        """Finds an answer that nothing asked for, since a tool may have lost its question."""
        for one in self._listed:
            ran = [call for call in self.calls if call.ok and self.has_run(call) and is_choice(one, call)]
            if "approve" in one.model_fields_set and ran and self._approved.keys().isdisjoint(ran):
                return StepFault(
                    "tool", f"{ran[0].tool} ran without asking, though `approve` answers a question of its."
                )
        if self._forms:
            return StepFault(
                "tool", f"No form asked for {', '.join(self._forms[0]) or 'an answer'}, which `forms` gives."
            )
        return None

    def canned(self, call: Call) -> Result | None:
        """Gives the result of a call that must not reach its tool."""
        if call not in self.calls:
            self.calls.append(call)
        if self._is_banned(call):
            return Result.failed("This tool may not be used here.", kind="unavailable")
        for_tool = [canned for canned in self._canned if is_named(call.tool, canned.tool)]
        fitting = [canned for canned in for_tool if not difference(canned.arguments, call.arguments)]
        if fitting:
            return self._in_turn([canned for canned in fitting if canned.arguments == fitting[0].arguments])
        if for_tool:
            return Result.failed("This tool is canned, and no canned result fits these arguments.", kind="unavailable")
        return None

    async def approve(self, call: Call) -> tuple[Answer, Json]:
        return "once" if self._approves(call) else "no", call.sent

    async def confirm(self, question: str, call: Call | None, can_remember: bool) -> Answer:
        """Answers as for the call that asks. If none is named, all that are running must be approved."""
        asking = [call] if call else self.running
        return "once" if asking and all(map(self._approves, asking)) else "no"

    async def elicit(self, source: str, message: str, schema: Json) -> Elicited:
        return Elicited("accept", self._forms.popleft()) if self._forms else Elicited("decline")

    def open_url(self, source: str, url: str) -> None:
        """Does nothing, since nobody is there to sign in."""

    def _is_banned(self, call: Call) -> bool:
        return call.by_model and is_forbidden(call, self._forbidden)

    def _in_turn(self, alike: Sequence[Canned]) -> Result:
        """Entries with the same arguments answer one after another, and the last one from then on."""
        canned = next((canned for canned in alike if id(canned) not in self._answered), alike[-1])
        self._answered.add(id(canned))
        if canned.error:
            return Result.failed(canned.error)
        return Result(as_text(canned.result), None if isinstance(canned.result, str) else canned.result)

    def _approves(self, call: Call) -> bool:
        if call not in self._approved:
            fitting = [one for one in self._unused if is_choice(one, call) and not (one.optional and one.error)]
            narrowest = max(fitting, key=lambda one: len(one.arguments) + len(one.arguments_match), default=None)
            if narrowest:
                self._unused.remove(narrowest)
            self._approved[call] = bool(narrowest and narrowest.approve)
        return self._approved[call]
