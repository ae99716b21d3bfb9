from tests.frameworks.support import failure, line_at, our_view, skipped
from tests.plugin_host.support import result

VIEW = """
    import json, os
    os.environ["OPENAI_API_KEY"] = "made-up"
    from with_smolagents import *

    request = agent.model._prepare_completion_kwargs([], tools_to_call_from=[find_book, Shelf(""), Count()])
    sent = [tool["function"] for tool in request["tools"]]
    print(json.dumps([[tool["name"], tool["description"], tool["parameters"]] for tool in sent]))
"""


async def test_its_tools_are_listed_and_called_as_smolagents_would(project):
    console, source = await project.open("with_smolagents.py")
    assert our_view(source) == project.own_view(VIEW)
    assert list(skipped(source)) == ["Basement"] and '"with_smolagents.py:make()"' in skipped(source)["Basement"]
    assert await result(console, "find_book", number=1, edition=None) == '{"title": "Emma"}'
    assert await result(console, "count") == "2"
    assert await result(console, "shelf", number=1) == "attic 1"
    assert "colour is not in the tool's input schema" in (await failure(console, "count", colour="red")).message
    crash = await failure(console, "find_book", number=9)
    assert (crash.message, line_at(crash.location)) == ("KeyError: 9", 'return {"title": BOOKS[number]}')
