"""Defines the messages in which a running tool asks the console for something."""

from typing import NamedTuple


class AskModel(NamedTuple):
    prompt: str
    system: str
    max_tokens: int | None


class GetModelName(NamedTuple):
    pass


class Embed(NamedTuple):
    texts: list[str]


class Confirm(NamedTuple):
    question: str
    every_time: bool


class GetConsoleFiles(NamedTuple):
    pass


class GetConsolePid(NamedTuple):
    pass


ContextRequest = AskModel | GetModelName | Embed | Confirm | GetConsoleFiles | GetConsolePid
