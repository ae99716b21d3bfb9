"""The client stays connected while the server behind the proxy is edited, breaks and crashes."""

import asyncio
import json
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.servers.proxy.support import HELLO, PROXY, SERVER, STALL, save, save_server, text_of
from tests.servers.support import configure, has_ended
from tests.support import until, write


async def test_a_save_restores_the_session_and_tells_the_client(proxy):
    client = await proxy()
    await client.request("logging/setLevel", level="notice")
    for method, uri in [("subscribe", "a://kept"), ("subscribe", "a://dropped"), ("unsubscribe", "a://dropped")]:
        await client.request(f"resources/{method}", uri=uri)
    old = json.loads(await client.call("state"))["pid"]
    save_server("two")
    await client.reloaded()
    state = json.loads(await client.call("state"))
    assert [state[key] for key in ("client", "initialized", "level", "subscribed")] == [
        HELLO,
        True,
        "notice",
        ["a://kept"],
    ]
    assert (await client.call("version"), has_ended(old)) == ("two", True)
    assert [message["id"] for message in client.heard if "id" in message] == list(range(8))


async def test_calls_under_way_end_on_the_old_code_and_new_ones_wait(proxy):
    client = await proxy()
    old = json.loads(await client.call("state"))["pid"]
    running, abandoned = client.begin("tools/call", name="wait"), client.begin("tools/call", name="ask")
    await client.said("waiting")
    save_server("two", "print('starting', file=sys.stderr)\nwhile not os.path.exists('open'): time.sleep(0.01)")
    await client.said("starting")
    held, dropped = client.begin("tools/call", name="version"), client.begin("tools/call", name="die")
    for number in (abandoned, dropped):
        client.send(method="notifications/cancelled", params={"requestId": number})
    write("go", "")
    assert text_of(await client.answer(running)) == "one"
    write("open", "")
    assert text_of(await client.answer(held)) == "two"
    await until(lambda: has_ended(old))
    assert "cheese" not in "".join(client.stderr)


async def test_questions_and_tasks_of_the_old_and_the_new_process_are_kept_apart(proxy):
    client = await proxy()
    old = json.loads(await client.call("state"))["pid"]
    await client.request("tools/call", name="version", task={})
    first = client.begin("tools/call", name="ask")
    await until(lambda: client.told("elicitation/create"))
    save_server("two")
    await client.reloaded()
    second = client.begin("tools/call", name="ask")
    await until(lambda: len(client.told("elicitation/create")) == 2)
    for question in reversed(client.told("elicitation/create")):
        client.send(id=question["id"], result={"action": f"for {question['params']['message']}"})
    assert [text_of(await client.answer(number)) for number in (first, second)] == ["for one", "for two"]
    assert text_of(await client.request("tasks/result", taskId="task-one")) == "one"
    await until(lambda: has_ended(old))


async def test_a_broken_save_and_a_crash_give_errors_with_their_line_and_then_recover(proxy):
    client = await proxy()
    listed = (await client.request("tools/list"))["result"]
    save("import json\ndef broken(:\n")
    await client.said("tuiconsole:")
    response = await client.request("tools/call", name="version")
    assert response["result"]["isError"]
    assert "stall.py:2: The server exited with status 1. It said: SyntaxError" in text_of(response)
    assert (await client.request("tools/list"))["result"] == listed
    assert "SyntaxError" in (await client.request("prompts/list"))["error"]["message"]
    assert (await client.request("ping"))["result"] == {}
    save_server("two")
    await client.reloaded()
    line = Path("stall.py").read_text().split("raise RuntimeError")[0].count("\n") + 1
    assert (
        f"stall.py:{line}: The server exited with status 3. It said: RuntimeError: out of cheese"
        in await client.call("die")
    )
    assert "exited with status 0" in await client.call("die", status=0)
    assert await client.call("version") == "two"
    assert await client.close() == 0


async def test_a_large_result_passes_whole_and_frees_the_old_process(proxy):
    client = await proxy()
    old = json.loads(await client.call("state"))["pid"]
    assert len(await client.call("big", size=3_000_000)) == 3_000_000
    save_server("two")
    await until(lambda: has_ended(old))


async def test_an_entry_brings_its_env_watch_and_build(proxy):
    write(
        "build.py",
        "text = open('stall.txt').read()\ncompile(text, 'stall.txt', 'exec')\nopen('stall.py', 'w').write(text)",
    )
    save(STALL.replace('"one"', '"built"'), "stall.txt")
    build = f'"{sys.executable}" -S build.py'
    configure(s={"command": SERVER[0], "args": SERVER[1:], "env": {"REGION": "eu"}, "watch": ["*.txt"], "build": build})
    client = await proxy("s", "--config", "config.toml")
    assert (await client.call("version"), json.loads(await client.call("state"))["env"]["REGION"]) == ("built", "eu")
    save("def broken(:", "stall.txt")
    await client.said("The build exited")
    assert "SyntaxError" in await client.call("version")
    save(STALL, "stall.txt")
    await client.reloaded()
    assert await client.call("version") == "one"


@pytest.mark.parametrize("listens", [True, False])
async def test_a_client_of_the_stateless_revision_hears_of_the_change_on_its_stream(listens):
    code = """
        import json, sys
        META = "io.modelcontextprotocol/subscriptionId"
        for asked in map(json.loads, sys.stdin):
            result = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
            result |= {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
            result |= {"tools": [{"name": "NAME", "inputSchema": {"type": "object"}}]}
            reply = {"id": asked.get("id"), "result": result}
            if asked["method"] == "subscriptions/listen" and LISTENS:
                params = {"_meta": {META: asked["id"]}, "notifications": {}}
                reply = {"method": "notifications/subscriptions/acknowledged", "params": params}
            elif asked["method"] == "subscriptions/listen":
                reply = {"id": asked["id"], "error": {"code": -32601, "message": "no"}}
            print(json.dumps({"jsonrpc": "2.0"} | reply), flush=True)
    """.replace("LISTENS", str(listens))
    save(code.replace("NAME", "first"))
    server = StdioServerParameters(command=PROXY[0], args=[*PROXY[1:], "--", *SERVER])
    async with (
        asyncio.timeout(30),
        Client(server, cache=None) as client,
        client.listen(tools_list_changed=True) as changes,
    ):
        assert (client.protocol_version, changes.honored.tools_list_changed) == ("2026-07-28", True)
        for name in ("second", "third"):
            save(code.replace("NAME", name))
            await anext(changes)
            assert [tool.name for tool in (await client.list_tools()).tools] == [name]
