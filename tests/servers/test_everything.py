"""The reference server, written on the TypeScript SDK."""

import shutil

import pytest

from tests.servers.support import EVERYTHING
from tests.support import ScriptedUser, until
from tui_console.tools.events import Notice


@pytest.mark.skipif(not (EVERYTHING.exists() and shutil.which("node")), reason="needs node and server-everything")
async def test_a_tour_of_server_everything(connect, folder):
    user = ScriptedUser(form={"name": "Ada"})
    console, server = await connect({"command": "node", "args": [str(EVERYTHING)]}, user=user)

    async def call(tool, **arguments):
        done = await console.toolbox.call(tool, arguments)
        assert done.ok, done.error
        return done

    assert (await call("echo", message="aaaaa")).result.text == "Echo: aaaaa"
    assert (await call("get-tiny-image")).result.images[0].mime == "image/png"
    assert "temperature" in (await call("get-structured-content", location="Chicago")).result.data
    assert (await call("trigger-long-running-operation", duration=0.1, steps=2)).progress.total == 2
    assert "Ada" in (await call("trigger-elicitation-request")).result.text
    assert folder.resolve().as_uri() in (await call("get-roots-list")).result.text

    user.form = {"interpretation": "snake"}
    assert "python (snake)" in (await call("simulate-research-query", topic="python", ambiguous=True)).result.text

    template = next(template for template in server.templates if "text" in template.uri)
    assert "Resource 3" in (await server.read(template.uri, {"resourceId": "3"})).text
    assert "Oslo" in (await server.get_prompt("args-prompt", {"city": "Oslo"}))[0][1]
    assert await server.complete("completable-prompt", "department", "En") == ["Engineering"]

    uri = server.resources[0].uri
    await server.subscribe(uri, True)
    await call("toggle-subscriber-updates")
    await until(lambda: Notice(f"s: {uri} was updated.") in console.seen)
