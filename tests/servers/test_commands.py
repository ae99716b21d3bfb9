"""`tuiconsole resource` and `tuiconsole prompt`."""

import json

import pytest

from tests.servers.support import can, configure, scripted
from tui_console.base.errors import UserError
from tui_console.cli import mcp
from tui_console.cli.parser import parse, to_options


@pytest.fixture
def run(capsys):
    configure(a=scripted(), b=scripted())

    async def run(*words):
        args = parse([*words, "--trust", "--only", "a"])
        status = await getattr(mcp, f"{args.command}_command")(args, to_options(args))
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if args.json else printed.out + printed.err

    return run


async def test_resources_are_listed_and_read(run):
    assert await run("resource") == (0, "a  notes://index  All notes.\na  notes://by/{name}{?page}  note\n")
    assert (await run("resource", "--json"))[1]["resources"][0]["server"] == "a"
    assert await run("resource", "notes://by/me") == (0, "the text of notes://by/me\n")
    can("resources/read", {"contents": [{"uri": "notes://index", "mimeType": "text/csv", "text": "a,b"}]})
    _, answer = await run("resource", "notes://index", "--json")
    assert (answer["result"], answer["mimeType"], answer["contents"][0]["uri"]) == ("a,b", "text/csv", "notes://index")
    can("resources/read")
    status, answer = await run("resource", "other://thing", "--json")
    assert (status, answer["ok"], answer["error"]) == (1, False, "Method not found (error -32601)")


async def test_prompts_are_listed_and_filled_in(run):
    assert await run("prompt") == (0, "a.trip(city, days)  Plan a trip.\n")
    assert await run("prompt", "trip", "city=Oslo") == (0, "user: Plan a trip to Oslo.\n")
    _, answer = await run("prompt", "b.trip", "city=1", "--json", "--only", "b")
    assert answer["messages"] == [{"role": "user", "text": "Plan a trip to 1."}]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("prompt trip", "trip needs city=VALUE"),
        ("prompt trip cty=Oslo", "Did you mean 'city'"),
        ("prompt tirp", "Did you mean 'a.trip'"),
        ("prompt trip city=Oslo --only b", "could be a.trip or b.trip"),
        ("resource notes://index --only b", "a and b each have notes://index"),
    ],
)
async def test_bad_usage_is_explained(run, words, cause):
    with pytest.raises(UserError, match=cause):
        await run(*words.split())
