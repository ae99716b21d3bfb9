"""Has a language model draft the cases of an eval."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import json_repair
from rapidfuzz import fuzz, process, utils

from tui_console.checks.evals.writer import Writer, describe
from tui_console.checks.scenarios.running.matching import as_text
from tui_console.models.protocol import ModelError
from tui_console.tools import schema
from tui_console.tools.tool import Json, Tool

ALIKE = 2
MAX_LISTED = 60
MAX_SENTENCES = 12
"""For one tool."""

HEADING = """\
# Model-labelled: {writer} drafted these cases, and nobody has checked them.
# Read them, and delete or mend those that you disagree with.
"""
FOR_A_TOOL = """\
An assistant has this tool:
{tool}
{others}
Write 8 different things that a user might say, for each of which this tool is the right first call. Vary them: \
commands, questions, terse and wordy ones, and some that avoid the tool's own words. Put a value for each required \
parameter in the sentence.{near_misses}
Reply with a JSON list, in this form:
[{{"say": "the user's sentence", "arguments": {{"parameter": "its value"}}}}]"""
NEAR_MISSES = " Make 2 of them near misses: they sound like one of the other tools, but only this one does the job."
FOR_NO_TOOL = """\
An assistant has only these tools:
{tools}

Write 8 different things that a user might say, for which none of them should be called: thanks and small talk, \
general questions, and requests on the same subjects that no tool here can do.
Reply with a JSON list, in this form:
[{{"say": "the user's sentence"}}]"""


async def draft_cases(tools: Sequence[Tool], writer: Writer) -> list[Json]:
    """Draft cases as the file holds them, from one request for each tool and one for no tool. Raises ModelError."""
    listed = "\n".join(describe(tool, with_parameters=False) for tool in tools[:MAX_LISTED])
    replies = await writer.write_all([*(_prompt(tool, tools) for tool in tools), FOR_NO_TOOL.format(tools=listed)])
    drafts = [dict(_entries(reply)) for reply in replies]
    uses = Counter(say.casefold() for draft in drafts for say in draft)
    cases: list[Json] = []
    for tool, draft in zip([*tools, None], drafts, strict=True):
        sentences = [say for say in draft if uses[say.casefold()] == 1][:MAX_SENTENCES]
        arguments = {say: _evident(draft[say], say, tool) if tool else {} for say in sentences}
        named = {"tool": tool.id} if tool else {}
        if plain := [say for say in sentences if not arguments[say]]:
            cases.append({"say": plain} | named)
        cases += [{"say": say} | named | {"arguments": given} for say, given in arguments.items() if given]
    if not cases:
        raise ModelError(f"{writer.name} drafted no case that could be read. It wrote: {replies[0][:300]}")
    return cases


def _prompt(tool: Tool, tools: Sequence[Tool]) -> str:
    others = [describe(other, with_parameters=False) for other in tools if other is not tool]
    own = describe(tool, with_parameters=False)
    nearest = process.extract(own, others, scorer=fuzz.token_set_ratio, processor=utils.default_process, limit=ALIKE)
    lines = "".join(f"{line}\n" for line, *_ in nearest)
    return FOR_A_TOOL.format(
        tool=describe(tool),
        others=f"\nIts most similar other tools are:\n{lines}" if lines else "",
        near_misses=NEAR_MISSES if lines else "",
    )


def _entries(reply: str) -> Iterator[tuple[str, Any]]:
    """Read each sentence with its arguments, from JSON or, as small models write it, from a list in Markdown."""
    data = json_repair.loads(reply)
    if not any(_in_json(data)):
        data = [line.strip('"“” ') for line in re.findall(r"(?m)^\s*(?:\d+[.)]|[-*]) +(.+)", reply)]
    for say, arguments in _in_json(data):
        if (say := " ".join(say.split())) and say != "the user's sentence":
            yield say, arguments


def _in_json(data: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict) and "say" in data:
        said = data["say"] if isinstance(data["say"], list) else [data["say"]]
        yield from ((say, data.get("arguments")) for say in said if isinstance(say, str))
    elif isinstance(data, dict):
        for value in filter(lambda value: isinstance(value, list), data.values()):
            yield from _in_json(value)
    elif isinstance(data, list):
        for item in data:
            yield from [(item, None)] if isinstance(item, str) else _in_json(item)


def _evident(arguments: Any, say: str, tool: Tool) -> Json:
    """Keep the valid arguments that stand in the sentence as they are.

    Any other could be right in more than one way.
    """
    if not isinstance(arguments, dict):
        return {}
    arguments, verdict = schema.prepare(arguments, tool.schema)
    known = {} if verdict.problems else schema.properties(tool.schema, tool.schema)
    return {
        name: value
        for name, value in arguments.items()
        if name in known
        and re.fullmatch(r"\S+", text := as_text(value))
        and re.search(rf"(?<!\w){re.escape(text)}(?!\w)", say)
    }
