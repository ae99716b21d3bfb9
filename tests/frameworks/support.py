"""What the frameworks' tests share."""

from pathlib import Path


def our_view(source):
    return {tool.name: [tool.description, tool.schema] for tool in source.tools}


def skipped(source):
    return dict(reason.split(": ", 1) for reason in source.facts.get("skipped", []))


async def by_model(console, tool, /, **arguments):
    return await console.toolbox.run(console.toolbox.begin(tool, arguments, by_model=True))


async def failure(console, tool, /, **arguments):
    call = await console.toolbox.call(tool, arguments)
    assert not call.ok, call.result
    return call.result.failure


def line_at(location):
    return Path(location.path).read_text().splitlines()[location.line - 1].strip()
