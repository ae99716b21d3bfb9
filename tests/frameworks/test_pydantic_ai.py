from tests.frameworks.support import by_model, failure, line_at, our_view, skipped
from tests.plugin_host.support import result
from tests.support import ScriptedUser

VIEW = """
    import json, os, pathlib
    os.environ["OPENAI_API_KEY"] = "made-up"
    from pydantic_ai.models.test import TestModel
    from pydantic_ai import DeferredToolRequests
    exec(pathlib.Path("with_pydantic_ai.py").read_text().partition("print(agent.run_sync")[0])

    model = TestModel(call_tools=[])
    extra = [FunctionToolset([cover])]
    agent.run_sync("Hi", model=model, deps=Member(), toolsets=extra, output_type=[str, DeferredToolRequests])
    sent = model.last_model_request_parameters.function_tools
    print(json.dumps([[tool.name, tool.description, tool.parameters_json_schema] for tool in sent]))
"""


async def test_its_tools_are_listed_and_called_as_pydantic_ai_would(project):
    user = ScriptedUser("no")
    console, source = await project.open("with_pydantic_ai.py", context="library:guest()", user=user)
    assert our_view(source) == project.own_view(VIEW)
    assert list(skipped(source)) == ["audit"]
    assert any(line.startswith("Not imported: with_pydantic_ai.py from line") for line in source.logs)
    assert await result(console, "shelves_locate", number=1) == "shelf 1"
    assert await result(console, "find_book", number=1) == '{"title": "Emma"}'
    assert await result(console, "discard", number=1) == "discarded"
    assert [image.mime for image in (await console.toolbox.call("cover", {})).result.images] == ["image/png"]

    retry = await failure(console, "shelves_locate", number=9)
    assert retry.kind == "refused" and retry.message.startswith("Try one of [1, 2]")
    crash = await failure(console, "find_book", number=9)
    assert (crash.message, line_at(crash.location)) == ("KeyError: 9", 'return {"title": BOOKS[number]}')

    assert [(await by_model(console, "borrow", number=number)).ok for number in (1, 2, 3)] == [True, True, False]
    assert (await by_model(console, "discard", number=1)).state == "denied"
    assert len(user.asked) == 2
    user.answer = "yes"
    assert (await by_model(console, "borrow", number=4)).result.data == [1, 2, 4]
    await console.plugins.reset()
    assert await result(console, "borrow", number=1) == "[1]"


async def test_without_its_deps_the_other_tools_still_work(project):
    console, source = await project.open("with_pydantic_ai.py:agent")
    assert {tool.name for tool in source.tools} == {"find_book", "discard", "shelves_locate"}
    assert 'context = "library:Member()"' in (await failure(console, "borrow", number=1)).message
    assert await result(console, "shelves_locate", number=2) == "shelf 2"
