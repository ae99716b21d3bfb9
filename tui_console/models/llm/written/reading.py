"""Reads a call's name and arguments, from JSON, XML or parentheses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from tui_console.models.llm.written.dialects import MARKUP, NAME
from tui_console.models.llm.written.syntax import UnreadableCallError, closing, enclosed, load, split, value
from tui_console.tools.tool import Json

NAME_KEYS = ("tool", "tool_name", "function", "function_name", "name", "action")
ARGUMENT_KEYS = ("arguments", "args", "parameters", "params", "input", "action_input", "tool_input")
REMARK_KEYS = (
    "type",
    "id",
    "tool_call_id",
    "index",
    "thought",
    "thoughts",
    "thinking",
    "reason",
    "reasoning",
    "explanation",
)
"""Beside the arguments, these belong to the envelope."""

_BETWEEN = re.compile(r"(?:[\s,;\]]|```[\w-]*|<[^<>\s=]{1,40}>)*+")
"""What stands before a call: the end of the last one, and tags."""
_XML_START = re.compile(r"""<(?:function=|invoke name=)["']?(?P<name>[^>\s"'{]+)["']?>?""")
_XML_END = re.compile(r"</function>|</invoke>|</tool_call>")
_LEAD = re.compile(rf"(?=[\[{{]\s*[^\w\s]|\{{)|\[?\s*(?P<name>{NAME})\s*(?:```json\s*)?(?=[(\[{{<])")
_ELEMENT = re.compile(
    r"""\s*(?:<parameter(?:=| name=)["']?(?P<key>[^<>"']+?)["']?(?: string="(?P<string>\w+)")?>"""
    r"|<arg_key>(?P<arg>[^<>]+)</arg_key>\s*<arg_value>"
    r"|<(?P<own>[\w-]+)>)\n?(?P<value>.*?)\n?</(?(own)(?P=own)|(?:parameter|arg_value))>",
    re.S,
)


@dataclass(frozen=True)
class Written:
    name: str
    arguments: Json = field(default_factory=dict)
    positional: tuple[Any, ...] = ()
    source: str = field(default="", compare=False)
    """What stood between its parentheses."""
    is_plain: bool = field(default=True, compare=False)
    """If not, it came as JSON that may be data or a tool's definition as well."""


def from_markup(text: str) -> Iterator[tuple[Written, int]]:
    """Yield each call that follows the tag at the start of `text`, and where it ends. Raises UnreadableCallError."""
    position = 0
    while between := _BETWEEN.match(text, position):
        start, is_announced = between.end(), position == 0 or re.search(MARKUP, between[0])
        if xml := _XML_START.match(text, start):
            call, position = _from_xml(xml["name"], text, xml.end())
            yield call, position
        elif (lead := _LEAD.match(text, start)) and (is_announced or "<" not in between[0]):
            calls, position = _from_lead(lead["name"], text, lead.end())
            yield from ((call, position) for call in calls)
        elif is_announced and "</" not in between[0].rpartition("<tool_call>")[2]:
            raise UnreadableCallError("The call could not be read.")
        else:
            return


def _from_lead(name: str | None, text: str, start: int) -> tuple[list[Written], int]:
    if name and text[start] == "<":
        call, end = _from_xml(name, text, start)
        return [call], end
    end = closing(text, start)[0]
    if name and text[start] == "(":
        return [from_parentheses(name, enclosed(text, start))], end
    data = load(enclosed(text, start))
    if name and isinstance(data, dict):
        return [Written(name, data)], end
    calls = [from_data(each) for each in (data if isinstance(data, list) else [data])]
    if None in calls:
        raise UnreadableCallError("The call could not be read.")
    return list(filter(None, calls)), end


def from_data(data: Any) -> Written | None:
    while isinstance(data, list | dict) and data:
        if isinstance(data, list):
            data = data[0]
        elif wrapper := next((k for k in ("function", "tool_call", "tool_calls") if _is_nested(data.get(k))), None):
            data = data[wrapper]
        else:
            break
    if not isinstance(data, dict):
        return None
    key = next((key for key in NAME_KEYS if isinstance(data.get(key), str)), None)
    if key is None:
        return Written(*data.popitem()) if [type(each) for each in data.values()] == [dict] else None
    name = data.pop(key)
    if not (key := next((key for key in ARGUMENT_KEYS if key in data), None)):
        return Written(name, data, is_plain=False)
    call = from_arguments(name, data.pop(key))
    misplaced = {key: each for key, each in data.items() if key not in (*REMARK_KEYS, "description")}
    return replace(call, arguments=misplaced | call.arguments, is_plain="description" not in data)


def from_arguments(name: str, given: Any) -> Written:
    """Make a call whose arguments are an object, a list or one value, or the text of any of these."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        given = load(enclosed(given.lstrip()))
    elif isinstance(given, str) and re.match(r"\w+ ?=", given):
        return from_parentheses(name, f"({given})")
    if isinstance(given, dict):
        return Written(name, given)
    return Written(
        name, positional=tuple(given) if isinstance(given, list) else () if given in (None, "") else (given,)
    )


def _from_xml(name: str, text: str, start: int) -> tuple[Written, int]:
    closed = _XML_END.search(text, start)
    body, end = (text[start : closed.start()], closed.end()) if closed else (text[start:], len(text))
    if body.lstrip().startswith("{"):
        return from_arguments(name, body), end
    arguments, position = {}, 0
    while element := _ELEMENT.match(body, position):
        key = (element["key"] or element["arg"] or element["own"]).strip()
        arguments[key] = value(element["value"]) if element["string"] == "false" else element["value"]
        position = element.end()
    if not closed or body[position:].strip():
        raise UnreadableCallError("The call breaks off, or its arguments could not be read.")
    return from_arguments(name, arguments["arguments"] if list(arguments) == ["arguments"] else arguments), end


def from_parentheses(name: str, text: str) -> Written:
    inner = text[1:].removesuffix(")")
    arguments, positional = {}, []
    for part in filter(str.strip, split(inner)):
        if pair := re.fullmatch(r"""(?s)\s*(["']?)([\w-]+)\1\s*(?:=|:(?!//|\\))(.*)""", part):
            arguments[pair[2]] = value(pair[3])
        else:
            positional.append(value(part))
    if not arguments and len(positional) == 1 and isinstance(positional[0], dict):
        return Written(name, positional[0], source=inner)
    return Written(name, arguments, tuple(positional), inner)


def _is_nested(data: Any) -> bool:
    return isinstance(data, list | dict)
