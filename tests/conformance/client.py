"""The client that the official conformance suite drives: our own connection code, with a user who agrees to all."""

import asyncio
import json
import os
import sys
from pathlib import Path

import httpx2
import tomli_w

from tests.support import ScriptedUser
from tui_console.config.options import Options
from tui_console.console.console import Console
from tui_console.tools.host import Elicited
from tui_console.tools.schema import properties

SAMPLES = {"string": "text", "number": 2, "integer": 2, "boolean": True, "array": [], "object": {}}


class Agreeable(ScriptedUser):
    """Follows each sign-in link as a browser would, and leaves a form's defaults to the console."""

    def open_url(self, source, url):
        self.urls.append(
            asyncio.create_task(asyncio.to_thread(httpx2.get, url, follow_redirects=True, trust_env=False))
        )

    async def elicit(self, source, message, schema):
        return Elicited("accept", sample(schema))


def sample(schema):
    fields = properties(schema, schema).items()
    return {name: SAMPLES.get(field.get("type"), "text") for name, field in fields if "default" not in field}


def oauth_settings(url, context):
    if "client_id" not in context:
        return {"client_metadata_url": "https://conformance-test.local/client-metadata.json"}
    described = httpx2.URL(url).copy_with(path="/.well-known/oauth-protected-resource/mcp")
    issuer = context.get("issuer") or httpx2.get(described, trust_env=False).json()["authorization_servers"][0]
    client = {"client_id": context["client_id"], "issuer": issuer}
    if "client-credentials" in os.environ["MCP_CONFORMANCE_SCENARIO"]:
        client["grant"] = "client_credentials"
    if "private_key_pem" not in context:
        return client | {"client_secret": context["client_secret"]}
    Path("key.pem").write_text(context["private_key_pem"])
    return client | {"private_key_file": "key.pem", "signing_algorithm": context["signing_algorithm"]}


async def main(url):
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    entry = {"url": url, "protocol": os.environ["MCP_CONFORMANCE_PROTOCOL_VERSION"], "timeout": 20}
    Path("config.toml").write_text(
        tomli_w.dumps({"servers": {"suite": entry | {"oauth": oauth_settings(url, context)}}})
    )
    console = Console(Options(trust=True, only=["suite"]), Agreeable("once"))
    console.start()
    try:
        await console.toolbox.settle()
        server = console.toolbox.sources["suite"]
        print(server.state, server.failure or "")
        tools = {tool.name: tool for tool in server.tools}
        calls = context.get("toolCalls") or [{"name": name, "arguments": sample(t.schema)} for name, t in tools.items()]
        for wanted in calls:  # past the toolbox, since the suite also asks for arguments that break their schema
            call = console.toolbox.begin(wanted["name"], wanted["arguments"])
            print(wanted["name"], await server.call(tools[wanted["name"]], wanted["arguments"], call))
        if "json_schema_echo" in tools:
            schema = tools["json_schema_2020_12_tool"].schema
            print(await console.toolbox.call("json_schema_echo", {"schema": schema}))
        for resource in server.resources:
            print(await server.read(resource.uri))
        for prompt in server.prompts:
            print(await server.get_prompt(prompt.name, sample(prompt.schema)))
    finally:
        await console.close()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[-1]))
