"""What a model chose for one sentence, and whether that is right."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from tui_console.base.text import brief
from tui_console.checks.evals.suite import Sentence
from tui_console.checks.scenarios.running.matching import difference, is_choice
from tui_console.tools import schema
from tui_console.tools.call import Call
from tui_console.tools.messages import Reply, ToolRequest, Usage
from tui_console.tools.tool import Json, Tool

Verdict = Literal["right", "wrong_tool", "wrong_arguments", "no_call", "stray_call", "error"]
"""An "error" is the provider's, and says nothing of the model."""


@dataclass(frozen=True)
class Answer:
    sentence: Sentence
    model: str
    verdict: Verdict
    calls: tuple[ToolRequest, ...] = ()
    reason: str = ""
    """What is wrong with the arguments, what the model said in place of a call, or the provider's error."""
    usage: Usage = field(default_factory=Usage)

    @property
    def is_counted(self) -> bool:
        return self.verdict != "error"

    @property
    def is_right(self) -> bool:
        return self.verdict == "right"

    @property
    def picked(self) -> str | None:
        return self.calls[0].tool if self.calls else None

    def explain(self) -> str:
        """Say in a few words what the model did, and what was wanted."""
        did = f"{self.picked} {brief(self.calls[0].arguments)}".strip() if self.calls else "no call"
        if self.verdict == "wrong_arguments":
            return f"{did}: {self.reason}"
        if self.verdict in ("right", "error"):
            return self.reason or did
        return f"{did}, in place of {self.sentence.due or 'no call'}"

    def to_json(self) -> Json:
        return {
            "say": self.sentence.say,
            "model": self.model,
            "ok": self.is_right if self.is_counted else None,
            "calls": [{"tool": call.tool, "arguments": call.arguments} for call in self.calls],
            "expected": self.sentence.due,
            "verdict": self.verdict,
            "reason": self.reason,
            "input_tokens": self.usage.input_tokens,
            "output_tokens": self.usage.output_tokens,
        }


def judge(tools: Sequence[Tool], sentence: Sentence, model: str, reply: Reply) -> Answer:
    """Judge a reply by its first call. The arguments are mended and checked as they would be before it ran."""
    calls, expected = reply.message.calls, sentence.expected
    answer = Answer(sentence, model, "right", calls, usage=reply.usage)
    if not calls:
        return replace(answer, verdict="no_call", reason=reply.message.text[:200]) if expected else answer
    first = calls[0]
    if expected is None or first.tool != expected.tool:
        return replace(answer, verdict="wrong_tool" if expected else "stray_call")
    tool = next(tool for tool in tools if tool.id == first.tool)
    arguments, checked = schema.prepare(first.arguments, tool.accepted_schema or tool.schema)
    answer = replace(answer, calls=(replace(first, arguments=arguments), *calls[1:]))
    reason = first.problem or "; ".join(checked.problems) or difference(expected.arguments, arguments)
    if not reason and not is_choice(expected, Call(tool.id, arguments)):
        reason = f"they do not match {brief(expected.arguments_match)}"
    return replace(answer, verdict="wrong_arguments", reason=reason) if reason else answer
