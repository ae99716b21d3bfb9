"""Finds the call in a prompted model's text, and tells it from prose and code that only mention a tool."""

import re
from collections.abc import Callable

from tui_console.models.llm.written import reading
from tui_console.models.llm.written.dialects import MARKUP, NAME, dialect_at
from tui_console.models.llm.written.reading import ARGUMENT_KEYS, NAME_KEYS, REMARK_KEYS, Written
from tui_console.models.llm.written.syntax import closing, enclosed, load, value

IsTool = Callable[[str], bool]

UNDECIDED = re.compile(r"(?:(?<![^\n])(?:Action:(?s:.{0,100})|[ \t`\[]{0,8}[\w.-]{0,201})|[<\[`{](?s:.{0,100}))?\Z")
"""The end of a text that more text could turn into the start of a call."""

_LINE = r"(?<![^\n])"
_START = re.compile(
    rf"(?<!`)(?P<tag>{MARKUP})|{_LINE}(?P<response><tool_response>)"
    rf"|{_LINE}Action: ?(?P<action>{NAME})\s{{1,6}}Action Input: ?"
    r"|(?P<fence>```[\w-]{0,20}\s{0,20})?"
    rf"(?:(?P<json>(?:\[\s{{0,20}})?\{{)"
    rf"""(?=\W{{0,20}}(?:{"|".join((*NAME_KEYS, *ARGUMENT_KEYS, *REMARK_KEYS))})|\s{{0,9}}"(?P<key>{NAME})": ?\{{)"""
    rf"|(?(fence)(?:(?<=tool_code\n)print\()?|{_LINE})[ \t`\[]{{0,8}}(?P<name>{NAME})\()"
)
_ENDS_ITS_LINE = re.compile(rf"[ \t\r`\]);.]*(?:\n|\Z|<|#|, ?{NAME}\()")
_ENDS_THE_TEXT = re.compile(r"[\s`]*\Z")
_HAS_ARGUMENTS = re.compile(rf"""\b(?:{"|".join(ARGUMENT_KEYS)})["'”]?\s*:""")
_FENCE = re.compile(r"(?m)^[ \t]*```(?!.*```)")


def next_start(is_tool: IsTool, text: str, position: int) -> re.Match[str] | None:
    """Find where a call may begin. Outside tags, only the name of a tool makes one."""
    for match in _START.finditer(text, position):
        name = match["name"] or match["key"] or match["action"]
        if not name or is_tool(name):
            return match
    return None


def find_call(text: str, is_tool: IsTool) -> tuple[int, Written | None]:
    """Find the first call and where it starts, or the end of the answer and None."""
    position = counted = 0
    in_code = False
    while match := next_start(is_tool, text, position):
        position = match.end()
        if match["tag"] or match["response"] or match["action"]:
            return match.start(), _announced(match, text[position:], is_tool)
        in_code ^= len(_FENCE.findall(text, counted, match.start())) % 2 == 1
        counted, start = match.start(), match.start("json") if match["json"] else position - 1
        position = max(position, closing(text, start)[0])
        if in_code and not match["fence"]:  # a call is the first thing in its fence
            continue
        if match["name"] and _ENDS_ITS_LINE.match(text, position):
            return match.start(), reading.from_parentheses(match["name"], enclosed(text, start))
        if match["json"] and (call := _bare(text, start, position, is_tool)):
            return match.start(), call
    return len(text), None


def _announced(match: re.Match[str], rest: str, is_tool: IsTool) -> Written | None:
    if match["response"]:  # the model answers, or calls, in the form in which it was given results
        body = rest.split("</tool_response>")[0].strip()
        call = body.startswith(("[", "{")) and _HAS_ARGUMENTS.search(body) and _bare(body, 0, len(body), is_tool)
        return call or Written("finish", positional=(body,))
    if match["action"]:
        given = rest if rest.lstrip().startswith("{") else value(rest.partition("\n")[0])
        return reading.from_arguments(match["action"], given)
    markup = match[0] + rest
    return next((call for call, _ in reading.from_markup(dialect_at(markup).translate(markup))), None)


def _bare(text: str, start: int, end: int, is_tool: IsTool) -> Written | None:
    """Read JSON outside any tag.

    Unless it has a key for its arguments, it is a call only where the text ends with it.
    """
    written = text[start:end]
    names = re.findall(
        rf"""(?:(?:{"|".join(NAME_KEYS)})\W{{1,4}}|^\W+(?={NAME}": ?\{{))({NAME}(?: Answer)?)""", written
    )
    if not any(map(is_tool, names)) or not (_HAS_ARGUMENTS.search(written) or _ENDS_THE_TEXT.match(text, end)):
        return None
    data = load(enclosed(text, start))
    first = data[0] if isinstance(data, list) and data else data
    definition = first.get("function", first) if isinstance(first, dict) else None
    if isinstance(definition, dict) and "description" in definition and "arguments" not in definition:
        return None  # a tool's definition, quoted
    call = reading.from_data(data)
    return call if call and is_tool(call.name) else None
