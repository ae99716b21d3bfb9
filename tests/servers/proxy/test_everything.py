"""The reference server answers the official client alike, with the proxy and without."""

import asyncio
import shutil

import pytest
from mcp import Client, StdioServerParameters, types

from tests.servers.proxy.support import PROXY
from tests.servers.support import EVERYTHING

pytestmark = pytest.mark.skipif(not (EVERYTHING.exists() and shutil.which("node")), reason="needs server-everything")


async def session(command, *words):
    seen = []

    async def sample(context, params):
        seen.append(params)
        return types.CreateMessageResult(role="assistant", model="m", content=types.TextContent(text="hi"))

    async def elicit(context, params):
        seen.append(params)
        return types.ElicitResult(action="accept", content={"name": "Ada"})

    async def progress(done, total, message):
        seen.append(done) if done < total else None  # the last one races with the result

    server = StdioServerParameters(command=command, args=list(words))
    async with Client(server, mode="legacy", sampling_callback=sample, elicitation_callback=elicit) as client:
        slow = "trigger-long-running-operation"
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(client.call_tool(slow, {"duration": 0.5, "steps": 1}), 0.1)
        seen.append(await client.call_tool(slow, {"duration": 0.2, "steps": 2}, progress_callback=progress))
        seen.append(await client.call_tool("trigger-sampling-request", {"prompt": "p"}))
        for name in ("trigger-elicitation-request", "get-env", "get-tiny-image", "get-sum"):
            seen.append(await client.call_tool(name, {}))
        return [*seen, client.server_capabilities, await client.list_tools(), await client.list_prompts()]


async def test_server_everything_behaves_alike():
    alone, proxied = await asyncio.gather(
        session("node", str(EVERYTHING)), session(*PROXY, "--", "node", str(EVERYTHING))
    )
    assert proxied == alone
    assert len(alone) == 12
