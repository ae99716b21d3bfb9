"""What came of running a scenario once."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace

from tui_console.checks.findings import first_few
from tui_console.checks.scenarios.running.accepting import Change
from tui_console.checks.scenarios.running.verdict import StepFault
from tui_console.tools.call import Call
from tui_console.tools.tool import Json

REPLAYED = "replayed"
NO_MODEL = "no model"
MAX_CHANGES = 5


@dataclass
class Run:
    scenario: str
    model: str = NO_MODEL
    """The model that was asked, else REPLAYED, else NO_MODEL."""
    fault: StepFault | None = None
    step: str = ""
    """The step that failed."""
    calls: list[Call] = field(default_factory=list)
    """That step's calls."""
    changes: list[Change] = field(default_factory=list)
    """What would make that step's calls pass, if only their results differ."""
    accepted: list[Change] = field(default_factory=list)
    replayed: bool = False
    recorded: bool = False
    stale: list[str] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    """In milliseconds, of each step that asked a model."""
    tokens: int = 0
    cost: float = 0.0
    tools: Sequence[str] = ()
    """The ids of the user's tools that were there to be called."""
    called: list[str] = field(default_factory=list)
    """The ids of the tools that really ran."""
    is_harmless: bool = False
    """It needs no model, and each of its calls is canned or only reads."""

    @property
    def asked_a_model(self) -> bool:
        return self.model not in (REPLAYED, NO_MODEL)

    @property
    def title(self) -> str:
        model = "" if self.model == NO_MODEL else f" ({self.model})"
        return f"{self.scenario}{model}: {self.step}".removesuffix(": ")

    @property
    def message(self) -> str:
        return self.fault.message if self.fault else ""

    @property
    def staleness(self) -> str:
        return first_few(self.stale, MAX_CHANGES)

    def to_json(self) -> Json:
        """Gives all but the calls, so that it can pass between pytest's processes."""
        data = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "calls"}
        changes = {key: list(map(asdict, data[key])) for key in ("changes", "accepted")}
        return data | changes | {"fault": self.fault and asdict(self.fault)}

    @classmethod
    def from_json(cls, data: Json) -> "Run":
        changes: Json = {key: [Change(**change) for change in data[key]] for key in ("changes", "accepted")}
        return replace(cls(**data | changes), fault=data["fault"] and StepFault(**data["fault"]))
