"""Reads the files in sentences/: some tools, an empty line, then sentences with the call that each should make.

@ source
name(required, optional?:int "Its description", choice:a|b) The description. // an example // another

a sentence => name required=some text ; optional=3
a sentence that lacks a value, which should be asked for => ? name
a sentence that should call nothing => -
"""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from tui_console.tools import schema
from tui_console.tools.tool import Json, Tool

FOLDER = Path(__file__).with_name("sentences")
TYPES = {
    "": {"type": "string"},
    "int": {"type": "integer"},
    "number": {"type": "number"},
    "bool": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "list": {"type": "array", "items": {"type": "string"}},
    "numbers": {"type": "array", "items": {"type": "number"}},
}


@dataclass(frozen=True)
class Case:
    sentence: str
    tool: str | None
    arguments: Json | None
    """None where a question is due."""

    def is_met_by(self, tool: str | None, arguments: Json | None) -> bool:
        """The same tool and arguments, none added. Only the case of letters and a leading article may differ."""
        return tool == self.tool and _plain(arguments) == _plain(self.arguments)

    def allows(self, arguments: Json) -> bool:
        """Tells whether these could be some of the right arguments."""
        return all((_plain(self.arguments) or {}).get(key) == value for key, value in _plain(arguments).items())


def _plain(arguments: Json | None) -> Json | None:
    return arguments and {
        k: re.sub(r"^(the|an?) ", "", v.lower()) if isinstance(v, str) else v for k, v in arguments.items()
    }


def parse_tools(text: str) -> list[Tool]:
    tools, source = [], ""
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("@"):
            source = line[1:].strip()
            continue
        name, parameters, rest = re.fullmatch(r'([\w-]+)\(((?:"[^"]*"|[^")])*)\) ?(.*)', line).groups()
        fields, required = {}, []
        for field, optional, kind, about in re.findall(r'([\w-]+)(\??)(?::([^\s,]+))?(?: "([^"]*)")?', parameters):
            typed = TYPES.get(kind) or {"type": "string", "enum": kind.split("|")}
            fields[field] = typed | ({"description": about} if about else {})
            required += [] if optional else [field]
        description, *examples = rest.split(" // ")
        parameters = {"type": "object", "properties": fields, "required": required}
        tools.append(Tool(source, name, description, parameters, tuple(examples)))
    return tools


def parse_cases(text: str, tools: list[Tool]) -> list[Case]:
    for name, days in (("TODAY", 0), ("TOMORROW", 1), ("YESTERDAY", -1)):
        text = text.replace(name, str(date.today() + timedelta(days)))
    cases = []
    for line in text.strip().splitlines():
        sentence, _, call = line.rpartition(" => ")
        name, _, pairs = call.partition(" ")
        if name == "-":
            cases.append(Case(sentence, None, {}))
            continue
        [tool] = [tool for tool in tools if (pairs if name == "?" else name) in (tool.name, tool.id)]
        if name == "?":
            cases.append(Case(sentence, tool.id, None))
            continue
        given = dict(pair.split("=", 1) for pair in pairs.split(" ; ") if pair)
        arguments = {k: schema.from_text(v, tool.schema["properties"][k], tool.schema) for k, v in given.items()}
        cases.append(Case(sentence, tool.id, arguments))
    return cases


def load(name: str) -> tuple[list[Tool], list[Case]]:
    definitions, sentences = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").split("\n\n", 1)
    tools = parse_tools(definitions)
    return tools, parse_cases(sentences, tools)
