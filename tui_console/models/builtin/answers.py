"""What the built-in model says, as Markdown in which outside text stays text."""

import json
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

from tui_console.models.builtin.slots import Slot
from tui_console.tools.messages import Message, ToolRequest
from tui_console.tools.tool import Json, Tool

MAX_INLINE = 300
MAX_CHOICES_SHOWN = 20


def escape(text: str) -> str:
    """Gives one line of text, with a backslash before whatever Markdown would act on."""
    text = re.sub(r"[\\`*\[\]<~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#>+-]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)


def code(text: str) -> str:
    return f"`{text}`" if re.fullmatch(r"[\w./-]+", text) else escape(text)


def result(message: Message) -> str:
    text = message.text.strip("\r\n")
    if not text.strip():
        return "The call failed." if message.failed else "The tool sent an image." if message.images else "Done."
    language = ""
    with suppress(ValueError, RecursionError):
        language = "json" if isinstance(json.loads(text), dict | list) else ""
    if not language and len(text) <= MAX_INLINE and text == " ".join(text.split()):
        return escape(f"The call failed: {text}" if message.failed else text)
    return ("The call failed:\n\n" if message.failed else "") + _fenced(text, language)


def held(call: ToolRequest) -> str:
    pairs = [f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in call.arguments.items()]
    command = shlex.join(["tuiconsole", "call", call.tool, *pairs])
    return (
        f"Nothing ran: {code(call.tool)} may change something, and I only guessed that you meant it. "
        f"Say it as a plain command with its values in quotes, or call it yourself:\n\n{_fenced(command, 'sh')}"
    )


def _fenced(text: str, language: str) -> str:
    fence = "`" * max(3, max(map(len, re.findall(r"`+", text)), default=0) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def ask_value(tool: Tool, slot: Slot) -> str:
    about = f" ({escape(slot.description[:200].rstrip('.'))})" if slot.description else ""
    listed = ", ".join(code(str(choice)) for choice in slot.choices[:MAX_CHOICES_SHOWN])
    options = f" It can be {listed}." if listed else " Yes or no?" if slot.type == "boolean" else ""
    return f"{code(tool.id)} needs {code(slot.name)}{about}. What should it be?{options}"


def ask_if_right(tool: Tool, arguments: Json, slot: Slot) -> str:
    values = escape(json.dumps(arguments, ensure_ascii=False)[:MAX_INLINE])
    return f"I read that as {code(tool.id)} with {values}. Is it right? Say yes, or give {code(slot.name)}."


def ask_choice(question: str, labels: Sequence[str]) -> str:
    return f"{question}\n\n" + "\n".join(f"{number}. {label}" for number, label in enumerate(labels, 1))
