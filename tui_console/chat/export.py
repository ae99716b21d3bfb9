"""A chat as a document."""

import re
from collections.abc import Sequence

from tui_console.base.text import duration, one_line, pretty, printable
from tui_console.secrets.masking import Secrets
from tui_console.tools.call import Call
from tui_console.tools.messages import Message


def to_json(transcript: Sequence[Message | Call], secrets: Secrets) -> str:
    entries = [
        {"role": "call", **{key: value for key, value in item.to_json().items() if key != "content"}}
        if isinstance(item, Call)
        else {"role": item.role, "text": item.text, "reasoning": item.reasoning, "model": item.model}
        for item in transcript
        if isinstance(item, Call) or item.text or item.reasoning
    ]
    return (
        pretty({"version": 1, "entries": secrets.mask(entries, "file")}).encode(errors="backslashreplace").decode()
        + "\n"
    )


def to_markdown(transcript: Sequence[Message | Call], secrets: Secrets) -> str:
    parts = []
    for item in transcript:
        if isinstance(item, Call):
            outcome = item.error or (item.result.text if item.result else "")
            parts += [f"### Call: {item.state}, {duration(item.ms)}", _fence(f"{item.tool} {pretty(item.arguments)}")]
            parts += [_fence(outcome)] if outcome else []
        elif item.text:
            parts += ["## You" if item.role == "user" else f"## {one_line(item.model) or 'Assistant'}", item.text]
    return printable(secrets.mask("\n\n".join(parts), "file")) + "\n"


def _fence(text: str) -> str:
    """Make a code block that `text` cannot close."""
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{ticks}\n{text}\n{ticks}"
