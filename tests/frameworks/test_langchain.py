from tests.frameworks.support import by_model, failure, line_at, our_view, skipped
from tests.plugin_host.support import result

VIEW = """
    import json, os
    os.environ["OPENAI_API_KEY"] = "made-up"
    from langchain_openai import ChatOpenAI
    from with_langchain import *

    tools = [*agent.nodes["tools"].bound.tools_by_name.values(), order, shout, Shelf(), greet]
    sent = [tool["function"] for tool in ChatOpenAI().bind_tools(tools).kwargs["tools"]]
    print(json.dumps([[tool["name"], tool["description"], tool["parameters"]] for tool in sent]))
"""


async def test_its_tools_are_listed_and_called_as_langchain_would(project):
    console, source = await project.open("with_langchain.py", context="library:Member")
    assert (our_view(source), list(skipped(source))) == (project.own_view(VIEW), ["scan"])
    assert (await console.toolbox.call("find_book", {"number": 1})).result.data == {"title": "Emma"}
    assert await result(console, "count") == "2"
    assert await result(console, "Shout It", __arg1="hi") == "HI"
    assert await result(console, "shelf", number=3) == "shelf 3"
    assert await result(console, "greet", greeting="Hello") == "Hello Ada []"
    assert [await result(console, "borrow", number=number) for number in (1, 2)] == ["Ada has [1]", "Ada has [1, 2]"]
    assert await result(console, "discard", number=1) == "discarded"

    crash = await failure(console, "find_book", number=9)
    assert (crash.message, crash.kind) == ("KeyError: 9", "exception")
    assert line_at(crash.location) == 'return {"title": BOOKS[number]}'
    refusal = await failure(console, "order", isbn="123")
    assert (refusal.message, refusal.kind) == ("123 is out of print", "refused")
    assert "only digits" in (await failure(console, "order", isbn="abc")).message

    assert (await by_model(console, "discard", number=1)).state == "denied"
    assert [tool.name for tool in source.tools if tool.needs_approval] == ["discard"]
    assert [tool.name for tool in source.tools if tool.is_read_only] == ["find_book"]


async def test_a_tool_that_needs_a_context_is_named_with_the_cure(project):
    _, source = await project.open("with_langchain.py")
    assert skipped(source).keys() == {"borrow", "greet", "scan"}
    assert 'context = "library:Member()" under [plugins.with_langchain]' in skipped(source)["borrow"]
    assert "a context with name" in skipped(source)["greet"]
    assert any("OPENAI_API_KEY is not passed" in line for line in source.logs)
