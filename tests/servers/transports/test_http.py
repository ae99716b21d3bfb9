"""Servers behind a URL."""

import asyncio
import gzip
import sys

import pytest
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response

from tests.base.tls import private_certificate
from tests.servers import shop
from tests.servers.web import Site
from tests.support import until, write
from tui_console.servers.transports import bodies
from tui_console.tools.events import Notice

WAYS = {"handshake": {}, "stateless": {"protocol": "2026-07-28"}, "sse": {}}
every_way = pytest.mark.parametrize("way", WAYS)


async def serve(site, way="handshake"):
    """Returns the SDK's server, and the entry for it."""
    server = shop.build()
    await site.start(server.sse_app(sse_path="/mcp") if way == "sse" else server.streamable_http_app())
    return server, {"url": f"{site.url}/mcp", **WAYS[way]}


def answering(response):
    async def gate(request):
        return response

    return gate


async def add(console):
    call = await console.toolbox.call("s.add", {"a": 1, "b": 2})
    return call.error or call.result.text


@pytest.mark.parametrize(
    ("way", "transport", "revision"),
    [("handshake", "http", "2025-11-25"), ("stateless", "http", "2026-07-28"), ("sse", "sse", "2025-11-25")],
)
async def test_a_bare_url_finds_its_transport(site, connect, way, transport, revision):
    console, server = await connect((await serve(site, way))[1])
    assert (server.facts["transport"], server.facts["revision"]) == (transport, revision)
    call = await console.toolbox.call("text", {"size": 2_000_000})
    assert len(call.result.text) == 2_000_000
    assert [frame.direction for frame in call.frames if frame.direction != "note"] == ["sent", "received"]
    await until(lambda: any(frame.summary.startswith("HTTP 20") for frame in call.frames))


@pytest.mark.parametrize("way", ["handshake", "stateless", "sse", "stdio"])
async def test_calls_at_the_same_time_each_get_their_own_structured_result(site, connect, way):
    local = {"command": sys.executable, "args": [shop.__file__]}
    console, _ = await connect(local if way == "stdio" else (await serve(site, way))[1])
    sizes = [600_000, 1, 2, 700_000, 3]
    calls = await asyncio.gather(*(console.toolbox.call("text", {"size": size}) for size in sizes))
    assert [call.error or len(call.result.data["result"]) for call in calls] == sizes


async def test_a_stateless_sdk_server_over_stdio(connect):
    console, server = await connect({"command": sys.executable, "args": [shop.__file__], "protocol": "2026-07-28"})
    assert (server.facts["revision"], await add(console)) == ("2026-07-28", "3")
    await console.toolbox.call("restock", {})
    await until(lambda: server.change == "added restocked")


async def test_a_stateless_server_tells_of_changes(site, connect):
    console, server = await connect((await serve(site, "stateless"))[1])
    await server.subscribe("shop://stock", True)
    await console.toolbox.call("restock", {})
    await until(lambda: server.change == "added restocked")
    await until(lambda: Notice("s: shop://stock was updated.") in console.seen)


@pytest.mark.parametrize(
    ("settings", "header", "value"),
    [
        ({"api_key": "made-up-key"}, "authorization", "Bearer made-up-key"),
        ({"api_key": "made-up-key", "api_key_header": "ApiKey"}, "apikey", "made-up-key"),
        ({"headers": {"X-Team": "sales"}}, "x-team", "sales"),
    ],
)
async def test_headers_and_keys_go_with_every_request(site, connect, settings, header, value):
    _, server = await connect((await serve(site, "sse"))[1] | settings)
    assert server.state == "ready"
    assert {request.headers[header] for request in site.requests} == {value}
    assert "made-up-key" not in repr([server.frames, server.logs, server.facts])


@pytest.mark.parametrize(("status", "state"), [(401, "failed"), (404, "reconnecting"), (500, "reconnecting")])
async def test_a_refusal_shows_its_status_and_body(site, connect, status, state):
    _, entry = await serve(site)
    site.gate = answering(PlainTextResponse("no luck with made-up-key", status))
    _, server = await connect(entry | {"api_key": "made-up-key"}, watch=True)
    assert server.state == state
    assert server.failure.message.startswith(f"The server answered HTTP {status} ")
    assert server.failure.detail == "no luck with [secret]"


async def test_a_web_page_is_not_taken_for_a_server(site, connect):
    _, entry = await serve(site)
    site.gate = answering(PlainTextResponse("<h1>Welcome</h1>", media_type="text/html"))
    _, server = await connect(entry)
    assert "content type: text/html" in server.failure.message


@every_way
async def test_credentials_never_follow_a_redirect_to_another_origin(site, connect, way):
    other = Site()
    await serve(other, way)
    _, entry = await serve(site, way)
    site.gate = answering(RedirectResponse(f"{other.url}/mcp"))
    _, server = await connect(entry | {"api_key": "made-up-key"})
    await other.close()
    assert f"Redirect to {other.url}/mcp not followed" in server.failure.message
    assert other.requests == []


async def test_a_closed_port_is_named(connect, closed_port):
    _, server = await connect({"url": f"http://127.0.0.1:{closed_port}/mcp?token=made-up-token"})
    assert server.failure.message == f"Cannot reach http://127.0.0.1:{closed_port}/mcp: connection refused."
    assert "made-up" not in repr([server.frames, server.facts])


async def test_loopback_is_reached_past_a_proxy(site, connect, monkeypatch, closed_port):
    for name in ("HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{closed_port}")
    console, _ = await connect((await serve(site))[1])
    assert await add(console) == "3"


@every_way
async def test_a_server_that_restarts_is_listed_again_and_its_call_is_not_repeated(site, connect, way):
    first, entry = await serve(site, way)
    console, server = await connect(entry, watch=True)
    call = console.toolbox.begin("order", {"item": "apple"})
    running = asyncio.create_task(console.toolbox.run(call))
    await until(lambda: call.progress)
    await site.crash()
    assert (await running).error.endswith("The call may have run.")
    await until(lambda: server.state == "reconnecting")
    assert console.toolbox.tools == []
    second, _ = await serve(site, way)
    second.remove_tool("text")
    await until(lambda: server.state == "ready")
    assert (first.orders, second.orders, await add(console)) == (["apple"], [], "3")
    assert "text" not in [tool.name for tool in server.tools]


async def test_a_call_that_meets_a_forgotten_sse_session_is_made_in_a_new_one(site, connect):
    console, _ = await connect((await serve(site, "sse"))[1])
    site.gate = answering_once("tools/call", lambda _: Response("", 404))
    assert await add(console) == "3"


async def test_a_call_that_meets_a_forgotten_session_is_made_in_a_new_one(site, connect):
    console, _ = await connect((await serve(site))[1])
    forgotten = site.requests[-1].headers["mcp-session-id"]

    async def forget(request):
        if request.method == "POST" and request.headers.get("mcp-session-id") == forgotten:
            return PlainTextResponse("", 404)
        return None

    site.gate = forget
    assert await add(console) == "3"


async def test_an_error_status_fails_only_its_call(site, connect):
    console, server = await connect((await serve(site))[1])
    site.gate = answering(PlainTextResponse("slow down", 429))
    assert "HTTP 429 Too Many Requests" in await add(console)
    site.gate = None
    assert (server.state, await add(console)) == ("ready", "3")


@pytest.mark.parametrize("json_response", [True, False])
async def test_a_response_past_the_limit_is_refused(site, connect, monkeypatch, json_response):
    monkeypatch.setattr(bodies, "MAX_FRAME", 1 << 20)
    await site.start(shop.build().streamable_http_app(json_response=json_response))
    console, _ = await connect({"url": f"{site.url}/mcp"})
    assert "limit" in (await console.toolbox.call("text", {"size": 1 << 20})).error


async def test_quitting_does_not_wait_for_a_server_that_never_says_goodbye(site, connect):
    console, _ = await connect((await serve(site))[1])
    site.gate = lambda request: asyncio.Future()
    await asyncio.wait_for(console.close(), 30)
    assert site.requests[-1].method == "DELETE"


def answering_once(method, response):
    """A gate that answers the first request of a method. A function makes the response from the request's id."""
    waiting = [response]

    async def gate(request):
        if waiting and request.method == "POST" and (message := await request.json()).get("method") == method:
            return waiting.pop()(message["id"])
        return None

    return gate


@every_way
async def test_a_busy_server_is_waited_for(site, connect, way):
    _, entry = await serve(site, way)
    site.gate = answering_once("tools/list", lambda _: Response("", 429, {"Retry-After": "0"}))
    console, server = await connect(entry)
    assert await add(console) == "3"
    assert "tools/list: the server is busy; waiting 0 s" in server.logs


@pytest.mark.parametrize(("status", "wait", "said"), [(429, "3600", "a wait of 3600 s"), (503, "0", "HTTP 503")])
async def test_a_call_is_not_repeated_after_a_long_wait_or_if_it_may_have_run(site, connect, status, wait, said):
    console, _ = await connect((await serve(site))[1])
    site.gate = answering_once("tools/call", lambda _: Response("", status, {"Retry-After": wait}))
    assert said in await add(console)


async def test_a_server_that_stays_busy_is_not_offered_one_revision_after_another(site, connect):
    _, entry = await serve(site)
    site.gate = answering(Response("", 429, {"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}))
    _, server = await connect(entry)
    assert ("It asks for a wait of" in server.failure.message, len(site.requests)) == (True, 1)


async def test_an_sse_endpoint_on_another_host_is_named_at_once(site, connect):
    await serve(site, "sse")
    event = f"event: endpoint\ndata: http://localhost:{site.port}/messages\n\n"
    site.gate = answering(Response(event, media_type="text/event-stream"))
    _, server = await connect({"url": f"{site.url}/sse"})
    assert f"another origin, http://localhost:{site.port}." in server.failure.message


CUT = r'{"jsonrpc": "2.0", "id": ID, "result": {"content": [{"type": "text", "text": "cut \ud83d"}]}}'


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (CUT, {"content-type": "application/json"}),
        (CUT.replace("ID", "null"), {"content-type": "text/plain"}),
        (
            f": hello\r\ndata: ping\r\n\r\ndata: {CUT[:18]}\r\ndata: {CUT[18:]}\r\n\r\n",
            {"content-type": "text/event-stream"},
        ),
        (CUT, {"content-type": "application/json", "content-encoding": "gzip"}),
    ],
)
async def test_a_flawed_answer_is_kept_in_whatever_body_it_comes(site, connect, body, headers):
    def respond(number):
        data = body.replace("ID", str(number)).encode()
        return Response(gzip.compress(data) if "content-encoding" in headers else data, headers=headers)

    console, _ = await connect((await serve(site))[1])
    site.gate = answering_once("tools/call", respond)
    assert (await console.toolbox.call("restock", {})).result.text == "cut �"


async def test_an_error_in_the_body_of_a_refusal_is_the_servers_own(site, connect):
    console, _ = await connect((await serve(site))[1])
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32602, "message": "Not Found"}}
    site.gate = answering_once("tools/call", lambda _: JSONResponse(error, 400))
    call = await console.toolbox.call("add", {"a": 1, "b": 2})
    assert (call.error, call.frames[-1].direction) == ("Not Found (error -32602)", "received")


async def test_a_tool_with_a_bad_header_mark_is_left_out_and_named(site, connect):
    _, entry = await serve(site, "stateless")
    tool = {"name": "route", "inputSchema": {"type": "object", "properties": {"a": {"x-mcp-header": "no spaces"}}}}
    site.gate = answering_once(
        "tools/list", lambda n: JSONResponse({"jsonrpc": "2.0", "id": n, "result": {"tools": [tool]}})
    )
    _, server = await connect(entry)
    assert (server.tools, "route (property 'a': x-mcp-header" in server.failure.message) == ((), True)


async def test_a_private_authority_is_named_and_can_be_trusted(site, connect, folder, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    await site.start(shop.build().streamable_http_app(), private_certificate(folder))
    entry = {"url": f"https://127.0.0.1:{site.port}/mcp"}
    _, server = await connect(entry)
    assert "its certificate is not trusted" in server.failure.message
    write(".env", "SSL_CERT_FILE=certs/ca.pem")
    console, _ = await connect(entry)
    assert await add(console) == "3"


async def test_an_sse_endpoint_that_leads_nowhere_is_named(site, connect):
    async def lose(request):
        return Response("", 404) if request.method == "POST" else None

    _, entry = await serve(site, "sse")
    site.gate = lose
    _, server = await connect(entry | {"transport": "sse"})
    assert server.failure.message == f"The server answered HTTP 404 Not Found to POST {site.url}/messages/."
