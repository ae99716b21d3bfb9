"""Has descriptions rewritten once, from the failures in half of the cases, and measures them on the other half."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import json_repair

from tui_console.base.errors import UserError
from tui_console.checks.evals.answer import Answer
from tui_console.checks.evals.comparing import Comparison, compare, outcomes
from tui_console.checks.evals.report import Report
from tui_console.checks.evals.running import Batch
from tui_console.checks.evals.writer import Writer, describe
from tui_console.models.protocol import ModelError
from tui_console.models.providers.rules import MAX_DESCRIPTION, estimate_tokens
from tui_console.models.request.names import digest
from tui_console.tools.tool import Tool

Measure = Callable[[Sequence[Batch]], Awaitable[list[Answer]]]

MAX_EXAMPLES = 8
PROMPT = """\
A language model chooses among tools by their descriptions, and it makes mistakes with this one:
{tool}
{sections}
Rewrite the description of {name}, so that the model chooses it when it should, and only then. Say what it does, when \
to use it, and how it differs from the tools that it was mixed up with. Keep every fact and invent none. Cover the \
kind of request, without quoting these. Use at most three plain sentences.
Reply with only the new description."""
_PLAIN = str.maketrans({"'": "’", "{": "(", "}": ")"} | dict.fromkeys('"`\\*<>#'))
"""A description has to fit between the quotes of any language, as it is."""


@dataclass(frozen=True)
class Rewrite:
    tool: Tool
    text: str

    @property
    def tokens(self) -> int:
        """Roughly what it adds to each request."""
        return estimate_tokens(self.text) - estimate_tokens(self.tool.description)


@dataclass(frozen=True)
class Improvement:
    conclusion: str
    proposed: list[Rewrite] = field(default_factory=list)
    """Those that won; none unless they did."""
    held_out: Comparison | None = None


async def improve(batches: Sequence[Batch], writer: Writer, measure: Measure) -> Improvement:
    """Measure, have descriptions rewritten, and propose those that win. Raises UserError and ModelError."""
    seen, held_out = split(batches)
    before = await _measured(seen, measure)
    tools = {tool.id: tool for batch in batches for tool in batch.suite.tools}
    misses = [answer for answer in before if answer.is_counted and not answer.is_right]
    blamed = [tool for tool in tools.values() if any(_involves(miss, tool.id) for miss in misses)]
    if not blamed:
        return Improvement("The model made no mistake in the half of the cases that a writer may see.")
    replies = await writer.write_all([_prompt(tool, tools, before) for tool in blamed])
    texts = {tool.id: text for tool, reply in zip(blamed, replies, strict=True) if (text := _description(reply, tool))}
    if texts:
        texts = _helpful(texts, before, await _measured(_rewritten(seen, texts), measure))
    if not texts:
        return Improvement("No rewrite won, even on the cases that the writer saw. Nothing is proposed.")
    old = await _measured(held_out, measure)
    new = await _measured(_rewritten(held_out, texts), measure)
    comparison = next(iter(compare(outcomes(old), outcomes(new))), None)
    if comparison is None or len(comparison.better) <= len(comparison.worse):
        return Improvement("The rewrite did not win on the held-out cases. Nothing is proposed.", held_out=comparison)
    rewrites = [Rewrite(tools[tool_id], text) for tool_id, text in texts.items()]
    return Improvement("The rewrite won on the held-out cases, which the writer never saw.", rewrites, comparison)


def split(batches: Sequence[Batch]) -> tuple[list[Batch], list[Batch]]:
    """Halve each tool's sentences, in a way that depends on their text alone. Raises UserError."""
    by_tool = defaultdict(set)
    for say, due in {sentence.say: sentence.due for batch in batches for sentence in batch.sentences}.items():
        by_tool[due or ""].add(say)
    ordered = [say for _, says in sorted(by_tool.items()) for say in sorted(says, key=lambda say: digest(say, 16))]
    if len(ordered) < 4:
        raise UserError("--improve needs at least 4 sentences, as half are held out. --generate drafts more.")
    first, second = (
        [replace(batch, sentences=[each for each in batch.sentences if each.say in half]) for batch in batches]
        for half in (set(ordered[::2]), set(ordered[1::2]))
    )
    return first, second


async def _measured(batches: Sequence[Batch], measure: Measure) -> list[Answer]:
    answers = await measure(batches)
    if shortfalls := Report(answers).shortfalls(min_pass=0):
        raise ModelError(f"{shortfalls[0]} {next(answer.reason for answer in answers if not answer.is_counted)}")
    return answers


def _rewritten(batches: Sequence[Batch], texts: Mapping[str, str]) -> list[Batch]:
    return [replace(batch, suite=batch.suite.with_descriptions(texts)) for batch in batches]


def _involves(answer: Answer, tool_id: str) -> bool:
    return tool_id in (answer.sentence.due, answer.picked)


def _helpful(texts: Mapping[str, str], before: Sequence[Answer], after: Sequence[Answer]) -> dict[str, str]:
    """Keep the rewrites of those tools that now have a part in fewer mistakes."""
    pairs = [pair for pair in zip(before, after, strict=True) if all(answer.is_counted for answer in pair)]

    def gain(tool_id: str) -> int:
        return sum(
            new.is_right - old.is_right for old, new in pairs if _involves(old, tool_id) or _involves(new, tool_id)
        )

    return {tool_id: text for tool_id, text in texts.items() if gain(tool_id) > 0}


def _prompt(tool: Tool, tools: Mapping[str, Tool], answers: Sequence[Answer]) -> str:
    its = [answer for answer in answers if answer.is_counted and _involves(answer, tool.id)]
    due = [answer for answer in its if answer.sentence.due == tool.id]
    rivals = {name for answer in its for name in (answer.sentence.due, answer.picked)} - {tool.id}
    sections = {
        "It should have been called for these, but the model went wrong": [
            f"{answer.sentence.say} (it did: {answer.explain()})" for answer in due if not answer.is_right
        ],
        "It was called for these, but should not have been": [
            f"{answer.sentence.say} (right: {answer.sentence.due or 'no call'})" for answer in its if answer not in due
        ],
        "It was rightly called for these": [answer.sentence.say for answer in due if answer.is_right],
        "It was mixed up with": [describe(each, with_parameters=False) for each in tools.values() if each.id in rivals],
    }
    text = "".join(
        f"\n{title}:\n" + "".join(f"- {line}\n" for line in list(dict.fromkeys(lines))[:MAX_EXAMPLES])
        for title, lines in sections.items()
        if lines
    )
    return PROMPT.format(tool=describe(tool), sections=text, name=tool.id)


def _description(reply: str, tool: Tool) -> str | None:
    """Take the new text from a writer's reply, on one line and with nothing to escape; None if it is no use."""
    text = re.sub(r"\A```\w*|```\Z", "", reply.strip()).strip()
    if text.startswith("{") and isinstance(data := json_repair.loads(text), dict):
        text = str(data.get("description") or data.get(tool.id) or data.get(tool.name) or "")
    text = re.sub(rf"(?i)\A(?:(?:new )?description|{re.escape(tool.id)}):", "", text.translate(_PLAIN))
    text = " ".join(re.sub(r"\$(?=[^\W\d]|\()", "", text).split())
    is_new = text != " ".join(tool.description.split())
    return text if text and is_new and text.isprintable() and len(text) <= MAX_DESCRIPTION else None
