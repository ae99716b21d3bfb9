"""What came of running a scenario once."""

from dataclasses import asdict, dataclass, field, replace

from tui_console.checks.scenarios.running.verdict import Fault
from tui_console.tools.call import Call
from tui_console.tools.tool import Json

REPLAYED = "replayed"
NO_MODEL = "no model"
MAX_CHANGES = 5


@dataclass
class Run:
    scenario: str
    model: str = NO_MODEL
    """Its row in the table: the model that was asked, else REPLAYED, else NO_MODEL."""
    fault: Fault | None = None
    step: str = ""
    """The step that failed."""
    calls: list[Call] = field(default_factory=list)
    """That step's calls."""
    replayed: bool = False
    recorded: bool = False
    stale: list[str] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)
    """In milliseconds, of each step that asked a model."""
    tokens: int = 0
    cost: float = 0.0

    @property
    def title(self) -> str:
        model = "" if self.model == NO_MODEL else f" ({self.model})"
        return f"{self.scenario}{model}: {self.step}".removesuffix(": ")

    @property
    def message(self) -> str:
        return self.fault.message if self.fault else ""

    @property
    def staleness(self) -> str:
        more = len(self.stale) - MAX_CHANGES
        return ", ".join(self.stale[:MAX_CHANGES]) + f" and {more} more" * (more > 0)

    def to_json(self) -> Json:
        """Without the calls, so that it can pass between pytest's processes."""
        return {key: value for key, value in asdict(replace(self, calls=[])).items() if key != "calls"}

    @classmethod
    def from_json(cls, data: Json) -> "Run":
        return replace(cls(**data), fault=data["fault"] and Fault(**data["fault"]))
