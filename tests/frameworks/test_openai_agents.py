import asyncio

from tests.frameworks.support import by_model, failure, line_at, our_view, skipped
from tests.plugin_host.support import is_gone, result
from tests.support import tuiconsole, until, write

VIEW = """
    import json, pathlib
    from agents.models.chatcmpl_converter import Converter
    exec(pathlib.Path("with_openai_agents.py").read_text().partition("asyncio.run(main())")[0])

    sent = [Converter.tool_to_openai(tool)["function"] for tool in (find_book, lend, discard, wait)]
    print(json.dumps([[tool["name"], tool["description"], tool["parameters"]] for tool in sent]))
"""


async def test_its_tools_are_listed_and_called_as_the_sdk_would(project):
    console, source = await project.open("with_openai_agents.py", context="library:Member()")
    assert our_view(source) == project.own_view(VIEW)
    assert skipped(source).keys() == {"audit", "web_search", "transfer_to_stacks"}
    assert await result(console, "find_book", number=1) == '{"title": "Emma"}'
    assert await result(console, "borrow", number=2) == "Ada has Ulysses"
    assert await result(console, "discard", number=1) == "discarded Emma"

    crash = await failure(console, "find_book", number=9)
    assert crash.message.endswith("KeyError: 9") and line_at(crash.location) == 'return {"title": BOOKS[number]}'
    assert (await failure(console, "discard", number=9)).message == "Ask a librarian."
    assert (await failure(console, "find_book", number=13)).message == "There is no book 13."
    assert "timed out" in (await failure(console, "wait")).message

    assert [(await by_model(console, "borrow", number=number)).ok for number in (1, 2)] == [True, False]
    assert (await by_model(console, "discard", number=1)).state == "denied"


async def test_a_cancelled_function_does_not_run_on(project):
    code = """
        import os, time
        from agents import function_tool

        @function_tool
        def block():
            print(os.getpid())
            time.sleep(600)
    """
    console, _ = await project.open(str(write("slow.py", code)))
    call = console.toolbox.begin("block", {})
    running = asyncio.create_task(console.toolbox.run(call))
    [pid] = await until(lambda: list(call.logs))
    running.cancel()
    await until(lambda: is_gone(int(pid)))


async def test_one_tool_by_name_needs_its_context(project):
    _, source = await project.open("with_openai_agents.py:lend")
    assert not source.tools and 'context = "library:Member()"' in skipped(source)["borrow"]


def test_debug_stops_where_an_error_was_raised_although_the_sdk_handles_it(project):
    words = ["call", "find_book", "number=9", "--plugin", "with_openai_agents.py", "--trust", "--debug"]
    assert "(Pdb) 18" in tuiconsole(*words, stdin="p number * 2\nq\n").stderr
