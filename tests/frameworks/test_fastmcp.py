from pathlib import Path

from tests.frameworks.support import failure, line_at, our_view
from tests.plugin_host.support import becomes, result
from tests.support import write

VIEW = """
    import asyncio, json, pathlib
    from fastmcp import Client
    exec(pathlib.Path("with_fastmcp.py").read_text().partition("mcp.run()")[0])

    async def main():
        async with Client(mcp) as client:
            print(json.dumps([[tool.name, tool.description, tool.input_schema] for tool in await client.list_tools()]))

    asyncio.run(main())
"""


async def test_the_object_is_connected_as_the_server_that_it_is_and_reloads(project):
    console, source = await project.open("with_fastmcp.py", watch=True)
    assert (source.kind, our_view(source)) == ("server", project.own_view(VIEW))
    call = await console.toolbox.call("find", {"number": 1})
    assert (call.result.text, call.progress.done) == ("Emma", 1)
    assert await result(console, "shelves_locate", number=2) == "shelf 2"
    assert (await source.read("library://hours")).text == "9 to 5"
    assert "looking" in source.logs
    assert line_at((await failure(console, "find", number=9)).location) == "return BOOKS[number]"

    write("library.py", "BOOKS = {1: 'Persuasion'}")
    added = "@mcp.tool\ndef first():\n    return BOOKS[1]\n\nmcp.mount"
    write("with_fastmcp.py", Path("with_fastmcp.py").read_text().replace("mcp.mount", added))
    await becomes(console, "with_fastmcp.first", "Persuasion")
