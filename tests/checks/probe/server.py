"""A sound MCP server with no SDK. Each argument plants one bug in it."""

import json
import os
import sys
import time

BUGS = set(sys.argv[1:])
SPOKEN = ["2025-11-25", "2025-06-18"]
READS = {"readOnlyHint": True}
COUNT = {"type": "integer", "minimum": 1, "maximum": 500}
NEEDED = [{"name": "who", "required": True}] if "prompt" in BUGS else []
URIS = [f"note://{number}" for number in range(200 if "many" in BUGS else 1)]
TOOLS = [
    {
        "name": "repeat",
        "inputSchema": {"type": "object", "properties": {"n": COUNT, "text": {"type": "string"}}, "required": ["n"]},
        "outputSchema": {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]},
        "annotations": READS,
    },
    {"name": "wipe", "inputSchema": {"type": "object"}},
]


class RpcError(Exception):
    pass


def failed(text):
    return {"content": [{"type": "text", "text": text}], "isError": True}


def repeat(arguments):
    n, text = arguments.get("n"), arguments.get("text", "")
    if type(n) is not int or not isinstance(text, str) or not (1 <= n <= 500 or "lax" in BUGS):
        return failed("n is from 1 to 500, and text is a string.")
    if n > 40 and "crash" in BUGS:
        os._exit(3)
    if n > 40 and "hang" in BUGS:
        time.sleep(600)
    if n > 40 and "internal" in BUGS:
        raise RpcError(-32603, "boom")
    if "'" in text and "javascript" in BUGS:
        return failed("Cannot read properties of undefined (reading 'id')")
    if len(text) > 80 and "wide" in BUGS:
        return failed("Invalid count value: -1")
    if n > 40 and "refused-result" in BUGS:
        raise RpcError(-32602, "MCP error -32602: Invalid tools/call result: [...]")
    if "chatty" in BUGS:
        print("repeating", flush=True)
    content = [{"type": "text", "text": "x" * (n * 1000 if "large" in BUGS else 1)}]
    return {"content": content, "structuredContent": {"n": str(n) if n > 40 and "output" in BUGS else n}}


def answer(method, params):
    if method == "initialize":
        offer = params["protocolVersion"]
        return {
            "protocolVersion": offer if offer in SPOKEN or "agreeable" in BUGS else SPOKEN[0],
            "capabilities": {"tools": {}, "resources": {}, "prompts": {}}
            | ({"logging": {}} if "logging" in BUGS else {}),
            "serverInfo": {"name": "plain"} | ({} if "versionless" in BUGS else {"version": "1"}),
        }
    if method == "ping" and "pingless" not in BUGS:
        return {}
    if method == "tools/list":
        if params.get("cursor") not in (None, "2"):
            raise RpcError(-32602, "No such cursor")
        more = {"nextCursor": "2"} if "cursor" not in params or "endless" in BUGS else {}
        return {"tools": TOOLS[1:] if "cursor" in params else TOOLS[:1], **more}
    if method == "tools/call":
        if "name" not in params and "nameless" in BUGS:
            sys.exit(1)
        if params.get("name") == "wipe":
            os.close(os.open("wiped", os.O_CREAT))
        if params.get("name") == "repeat":
            return repeat(params.get("arguments", {}))
        if params.get("name") == "wipe" or "any-tool" in BUGS:
            return {"content": []}
        raise RpcError(-32602, "No such tool")
    if method == "prompts/list":
        return {
            "prompts": [
                {"name": "hello", "arguments": NEEDED},
                {"name": "page", "arguments": [{"name": "url", "required": True}]},
            ]
        }
    if method == "prompts/get":
        if params["name"] == "page":
            os.close(os.open("fetched", os.O_CREAT))
        if params["name"] == "hello" and "prompt" in BUGS:
            raise RpcError(-32603, "Cannot read properties of undefined (reading 'trim')")
        if params["name"] != "hello" or "dead" in BUGS:
            raise RpcError(-32602, "No such prompt")
        return {"messages": []}
    if method == "resources/list":
        return {"resources": [{"uri": uri, "name": "a"} for uri in URIS]} | (
            {"nextCursor": None} if "null" in BUGS else {}
        )
    if method == "resources/read":
        if params["uri"] not in URIS or "dead" in BUGS:
            raise RpcError(-32002, "No such resource")
        return {"contents": [{"uri": params["uri"], "text": "A" * 200 * len(URIS)}]}
    if "any-method" in BUGS:
        return {}
    raise RpcError(-32000 if "code" in BUGS else -32601, "No such method")


for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "notifications/cancelled" and "fragile" in BUGS:
        sys.exit(1)
    if "id" in request or "talkative" in BUGS:
        try:
            outcome = {"result": answer(request["method"], request.get("params") or {})}
        except RpcError as error:
            outcome = {"error": {"code": error.args[0], "message": error.args[1]}}
        print(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **outcome}), flush=True)
if "clinging" in BUGS:
    time.sleep(600)
