"""Reads a call in each of the forms that models write."""

import re
from dataclasses import dataclass, field
from typing import Any

from tui_console.models.llm.written.syntax import UnreadableCallError, enclosed, load, split, value
from tui_console.tools.tool import Json

NAME = r"[^\W\d][\w.-]{0,200}"
NAME_KEYS = ("tool", "tool_name", "function", "function_name", "name", "action")
ARGUMENT_KEYS = ("arguments", "args", "parameters", "params", "input", "action_input", "tool_input")
REMARK_KEYS = ("type", "id", "index", "thought", "thoughts", "thinking", "reason", "reasoning", "explanation")
"""Beside the arguments, these belong to the envelope."""

_LEAD = re.compile(rf"\s*(?:```[\w-]*\s*)?(?:(?=[\[{{]\s*[^\w\s]|\{{)|\[?\s*(?P<name>{NAME})\s*(?:\[ARGS\])?)")
_ELEMENT = re.compile(
    r"""\s*(?:<parameter(?:=| name=)["']?(?P<key>[^<>"']+)["']?>|<arg_key>(?P<arg>[^<>]+)</arg_key>\s*<arg_value>"""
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


def from_tag(body: str) -> Written | None:
    if xml := re.match(r"""\s*<(?:function=|invoke name=)["']?([^>\s"']+)["']?>""", body):
        return from_xml(xml[1], body[xml.end() :])
    if re.match(r"\s*(\[\s*\]\s*)?</", body):  # an empty list says that no tool is needed
        return None
    if lead := _LEAD.match(body):
        name, rest = lead["name"], body[lead.end() :]
        if name and rest.startswith("("):
            return from_parentheses(name, enclosed(rest))
        if name and rest.startswith("<"):
            return from_xml(name, rest)
        if rest.startswith(("{", "[")):
            data = load(enclosed(rest))
            if call := Written(name, data) if name and isinstance(data, dict) else from_data(data):
                return call
    raise UnreadableCallError("The call could not be read.")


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
        return Written(name, data)
    call = from_arguments(name, data.pop(key))
    misplaced = {key: each for key, each in data.items() if key not in (*REMARK_KEYS, "description")}
    return Written(name, misplaced | call.arguments, call.positional)


def from_arguments(name: str, given: Any) -> Written:
    """`given` is an object, a list or one value, or the text of any of these."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        given = load(enclosed(given.lstrip()))
    elif isinstance(given, str) and re.match(r"\w+ ?=", given):
        return from_parentheses(name, f"({given})")
    if isinstance(given, dict):
        return Written(name, given)
    return Written(
        name, positional=tuple(given) if isinstance(given, list) else () if given in (None, "") else (given,)
    )


def from_xml(name: str, text: str) -> Written:
    body, *closed = re.split(r"</function>|</invoke>|</tool_call>", text, maxsplit=1)
    if body.lstrip().startswith("{"):
        return from_arguments(name, body)
    arguments, position = {}, 0
    while element := _ELEMENT.match(body, position):
        arguments[(element["key"] or element["arg"] or element["own"]).strip()] = element["value"]
        position = element.end()
    if not closed or body[position:].strip():
        raise UnreadableCallError("The call breaks off, or its arguments could not be read.")
    return from_arguments(name, arguments["arguments"] if list(arguments) == ["arguments"] else arguments)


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
