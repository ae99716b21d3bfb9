"""The checks of a server's protocol, in one revision. To add one, write a function and list it in CHECKS.

An error is a broken MUST, or something declared that does not answer. A broken SHOULD is a warning.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import dropwhile
from typing import Any

from tui_console.checks.call_faults import runtime_words
from tui_console.checks.findings import STRAY_OUTPUT
from tui_console.checks.probe.examiner import Examiner
from tui_console.checks.probe.plan import takes_address
from tui_console.checks.probe.shapes import shape_of
from tui_console.servers.client.messages import INTERNAL_ERROR
from tui_console.servers.errors import ServerError
from tui_console.tools.tool import Json

METHOD_NOT_FOUND, INVALID_PARAMS, RESOURCE_NOT_FOUND = -32601, -32602, -32002
UNKNOWN = "tuiconsole-probe-unknown"
NO_REVISION = "1999-01-01"
MAX_PAGES = 1000
MAX_ENTRIES = 200
"""How many of a server's resources are read, and how many of its prompts are fetched."""
EXIT_SECONDS = 8.0
LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}


async def greeting(exam: Examiner) -> None:
    method = "server/discover" if exam.is_stateless else "initialize"
    results = [body["result"] for body in _bodies(exam, "received") if isinstance(body.get("result"), dict)]
    has_it = any(body.get("method") == method for body in _bodies(exam, "sent"))  # the log keeps only the latest
    if has_it and (fault := exam.fault_in(method, results[0])):
        exam.note("handshake", "error", f"The answer to {method} breaks the protocol's schema: {fault}.")


async def ping(exam: Examiner) -> None:
    if not exam.is_stateless:
        reply = await exam.ask("ping", {})
        if reply.result is None or reply.result.keys() - {"_meta"}:
            exam.note("ping", "error", f"A ping must get an empty result, but got {reply.message or reply.result}.")


async def unknown_method(exam: Examiner) -> None:
    reply = await exam.ask(f"{UNKNOWN}/method", {}, "an unknown method")
    if reply.result is not None:
        exam.note("unknown-method", "error", f"An unknown method gets a result. It must get error {METHOD_NOT_FOUND}.")
    elif reply.code != METHOD_NOT_FOUND:
        cause = f"An unknown method gets error {reply.code}, and not {METHOD_NOT_FOUND}."
        exam.note("error-code", "error" if exam.is_stateless else "warning", cause)


async def lists(exam: Examiner) -> None:
    for method, key in LISTS.items():
        capability = method.partition("/")[0]
        if exam.offers(capability):
            await _walk(exam, method, key)
        elif key == capability and ((await exam.ask(method, {})).result or {}).get(key):
            cause = f"It lists {key}, but does not declare that capability, so clients will not ask for them."
            exam.note("capability", "error", cause)


async def _walk(exam: Examiner, method: str, key: str) -> None:
    """Fetch each page of a list."""
    entries = exam.listed[key] = []
    cursors: list[Any] = []
    while len(cursors) < MAX_PAGES:
        reply = await exam.ask(method, {"cursor": cursors[-1]} if cursors else {})
        if reply.result is None:
            if cursors:
                exam.note("paging", "error", f"It refuses the cursor that it gave: {reply.message}", method)
            elif key != "resourceTemplates" or reply.code == INTERNAL_ERROR:  # templates need no handler
                exam.note("capability", "error", f"It is declared, but fails: {reply.message}", method)
            return
        page = [entry for entry in _list(reply.result.get(key)) if isinstance(entry, dict)]
        if any(entry in entries for entry in (*page[:1], *page[-1:])):
            exam.note("paging", "warning", "A later page repeats an entry of an earlier one.", method)
        entries += page
        if (cursor := reply.result.get("nextCursor")) is None:
            if "nextCursor" in reply.result:
                cause = "nextCursor is null, for which the TypeScript client refuses the list. Leave it out."
                exam.note("paging", "error", cause, method)
            break
        if cursor in cursors:
            exam.note("paging", "error", "The pages never end: a cursor comes round again.", method)
            return
        cursors.append(cursor)
    else:
        exam.note("paging", "error", f"The pages do not end within {MAX_PAGES:,}.", method)
    wrong = await exam.ask(method, {"cursor": UNKNOWN}, f"{method} with a wrong cursor") if cursors else None
    if wrong and wrong.code != INVALID_PARAMS:
        exam.note("error-code", "warning", f"A cursor that it never gave should get error {INVALID_PARAMS}.", method)


async def unknown_tool(exam: Examiner) -> None:
    """The official SDKs answer with a failed result, and the specification with an error, so both pass."""
    if exam.offers("tools"):
        for about, params in {"an unknown tool": {"name": UNKNOWN, "arguments": {}}, "a call with no name": {}}.items():
            reply = await exam.ask("tools/call", params, about)
            if reply.result is not None and not reply.result.get("isError"):
                exam.note("unknown-tool", "error", "It reports success for a tool that it does not have.", about)


async def resources(exam: Examiner) -> None:
    for entry in exam.listed.get("resources", [])[:MAX_ENTRIES]:
        uri = str(entry.get("uri"))
        reply = await exam.ask("resources/read", {"uri": uri}, uri)
        if reply.result is None:
            exam.note("resource", "error", f"It is listed, but cannot be read: {reply.message}", uri)
        elif reply.result.get("contents") == []:
            exam.note("resource", "warning", "It is listed, but has no contents.", uri)


async def unknown_resource(exam: Examiner) -> None:
    if exam.offers("resources"):
        reply = await exam.ask("resources/read", {"uri": f"{UNKNOWN}://nothing"}, "an unknown resource")
        if exam.is_stateless and reply.result is not None and reply.result.get("contents") == []:
            exam.note("resource", "error", "An unknown resource gets empty contents. It must get an error.")
        elif reply.code not in ((INVALID_PARAMS,) if exam.is_stateless else (INVALID_PARAMS, RESOURCE_NOT_FOUND)):
            got = "a result" if reply.result is not None else f"error {reply.code}"
            expected = INVALID_PARAMS if exam.is_stateless else RESOURCE_NOT_FOUND
            exam.note("error-code", "warning", f"An unknown resource gets {got}. It should get error {expected}.")


async def prompts(exam: Examiner) -> None:
    for entry in exam.listed.get("prompts", [])[:MAX_ENTRIES]:
        if any(takes_address(str(each.get("name")), shape_of(each, {})) for each in _arguments(entry)):
            continue  # getting it may fetch that address
        place = f"prompt {entry.get('name')}"
        needed = {str(each.get("name")): "1" for each in _arguments(entry) if each.get("required")}
        reply = await exam.ask("prompts/get", {"name": entry.get("name"), "arguments": needed}, place)
        if reply.result is None and (not needed or reply.code == METHOD_NOT_FOUND):
            exam.note("prompt", "error", f"It is listed, but fails: {reply.message}", place)
        elif runtime_words(reply.message):
            exam.note("prompt", "error", f'With "1" for each required argument, unhandled: {reply.message}', place)
        elif reply.code == INTERNAL_ERROR:
            cause = f'With "1" for each argument it fails inside, and not with error {INVALID_PARAMS}: {reply.message}'
            exam.note("prompt", "warning", cause, place)
        if needed and (await exam.ask("prompts/get", {"name": entry.get("name")}, f"{place}, bare")).result is not None:
            exam.note("prompt", "warning", f"A missing required argument should get error {INVALID_PARAMS}.", place)
    if exam.offers("prompts") and (await exam.ask("prompts/get", {"name": UNKNOWN}, "an unknown prompt")).result:
        exam.note("prompt", "warning", f"An unknown prompt gets a result. It should get error {INVALID_PARAMS}.")


async def other_capabilities(exam: Examiner) -> None:
    """Make one request for each further capability that is declared."""
    requests: list[tuple[str, Json]] = []
    if exam.offers("logging") and not exam.is_stateless:
        requests.append(("logging/setLevel", {"level": "info"}))
    if exam.offers("resources", "subscribe") and not exam.is_stateless:
        for entry in exam.listed.get("resources", [])[:1]:
            requests += [(f"resources/{verb}", {"uri": entry.get("uri")}) for verb in ("subscribe", "unsubscribe")]
    if exam.offers("completions"):
        pairs = [(prompt, argument) for prompt in exam.listed.get("prompts", []) for argument in _arguments(prompt)]
        for prompt, argument in pairs[:1]:
            about = {"type": "ref/prompt", "name": prompt.get("name")}
            requests.append(
                ("completion/complete", {"ref": about, "argument": {"name": argument.get("name"), "value": ""}})
            )
    for method, params in requests:
        if (reply := await exam.ask(method, params)).result is None:
            exam.note("capability", "error", f"It is declared, but fails: {reply.message}", method)


async def cancellation(exam: Examiner) -> None:
    """Cancel a request as soon as it is sent. The server must go on answering."""
    listing = "tools/list" if exam.offers("tools") else "ping"
    await exam.ask(listing, {})  # brings back a server that an earlier check has ended
    method, params = ("tools/call", exam.harmless_call) if exam.harmless_call else (listing, {})
    sent = len(_bodies(exam, "sent"))
    request = asyncio.create_task(exam.server.request(method, params))
    while not request.done() and len(_bodies(exam, "sent")) == sent:
        await asyncio.sleep(0)
    request.cancel()
    await asyncio.gather(request, return_exceptions=True)
    connection = exam.server.connection
    for _ in range(2):  # the second comes after the server has dealt with the cancellation
        await exam.ask(listing, {}, "a request after a cancellation")
    if exam.server.connection is not connection:
        exam.note("crash", "error", "The server ends when a request is cancelled.")


async def unknown_revision(exam: Examiner) -> None:
    if exam.is_stateless:
        meta = {"io.modelcontextprotocol/protocolVersion": NO_REVISION}
        if (await exam.ask("server/discover", {"_meta": meta}, "an unknown revision")).result is not None:
            exam.note("handshake", "error", "A request in an unknown revision gets a result. It must get an error.")
    elif exam.server.facts["transport"] == "stdio":
        offer = {"protocolVersion": NO_REVISION, "capabilities": {}, "clientInfo": {"name": UNKNOWN, "version": "1"}}
        with suppress(ServerError):  # it may well refuse a second handshake
            if (await exam.server.request("initialize", offer)).get("protocolVersion") == NO_REVISION:
                cause = "It agrees to any revision that a client offers. It must answer with one that it speaks."
                exam.note("handshake", "error", cause)


async def envelopes(exam: Examiner) -> None:
    """Look over all that the server has sent."""
    for line in exam.server.stray_output[:1]:
        exam.note("stdout", "error", STRAY_OUTPUT, line)
    asked = {repr(body["id"]) for body in _bodies(exam, "sent") if "id" in body and "method" in body}
    for body in _bodies(exam, "received"):
        error = body.get("error")
        if body.get("jsonrpc") != "2.0":
            exam.note("json-rpc", "error", 'A message lacks "jsonrpc": "2.0".')
        if "result" in body and "error" in body:
            exam.note("json-rpc", "error", "A response has both a result and an error.")
        elif error and not (isinstance(error, dict) and type(error.get("code")) is int and "message" in error):
            exam.note("json-rpc", "error", "An error is not an object with an integer code and a message.")
        if "method" not in body and repr(body.get("id")) not in asked:
            exam.note("json-rpc", "error", "A response has an id that no request had. A notification must get none.")


async def closed_input(exam: Examiner) -> None:
    if exam.server.facts["transport"] == "stdio" and (connection := exam.server.connection):
        connection.close_input()
        if not (await asyncio.wait([connection.context.ended], timeout=EXIT_SECONDS))[0]:
            cause = f"It still runs {EXIT_SECONDS:g} s after its input was closed, so a client has to kill it."
            exam.note("closed-input", "warning", cause)


CHECKS: tuple[Callable[[Examiner], Awaitable[None]], ...] = (
    *(greeting, ping, unknown_method, lists, unknown_tool, resources, unknown_resource, prompts, other_capabilities),
    *(cancellation, envelopes, unknown_revision, closed_input),
)
"""In the order in which they run. The last two leave the connection unfit for more."""


def _bodies(exam: Examiner, direction: str) -> list[Json]:
    """Give the messages in the log. It keeps only the latest, so an answer at its start has lost its request."""
    frames = dropwhile(lambda frame: frame.direction != "sent", exam.server.frames)
    return [frame.body for frame in frames if frame.direction == direction and isinstance(frame.body, dict)]


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _arguments(prompt: Json) -> list[Json]:
    return [argument for argument in _list(prompt.get("arguments")) if isinstance(argument, dict)]
