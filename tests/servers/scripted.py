"""A stdio server that starts in a moment, needs no library, and misbehaves as its arguments say."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

QUIRKS = set(sys.argv[1:])
STATELESS = "stateless" in QUIRKS
OBJECT = {"type": "object"}
TOOLS = {}
CANNED = Path("canned.json")
turns = {}
answers, cancelled, listeners = {}, set(), []
writing = threading.Lock()


def tool(function=None, **fields):
    if function is None:
        return lambda function: tool(function, **fields)
    TOOLS[function.__name__] = function, {"name": function.__name__, "inputSchema": OBJECT, **fields}
    return function


def send(**message):
    with writing:
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False) + "\n")
        sys.stdout.flush()


def wait_for(condition):
    while not condition():
        time.sleep(0.005)


@tool(annotations={"readOnlyHint": True})
def echo(request, text=""):
    return text


@tool(annotations={"destructiveHint": False})
def about(request):
    return json.dumps({"pid": os.getpid(), "cwd": str(Path.cwd()), "env": dict(os.environ), "args": sys.argv[1:]})


@tool
def give(request, **result):
    return result


@tool(outputSchema={"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]})
def counted(request, count):
    return {"content": [], "structuredContent": {"count": count}}


@tool
def raw(request, line):
    with writing:
        sys.stdout.buffer.write(line.replace("ID", str(request["id"])).encode("latin-1") + b"\n")
        sys.stdout.flush()


@tool
def chatter(request):
    print("a line on stderr", file=sys.stderr)
    send(method="notifications/message", params={"level": "warning", "logger": "db", "data": {"slow": True}})
    print("no newline", end="")
    return "done"


@tool
def flood(request, lines):
    for number in range(lines):
        send(method="notifications/message", params={"level": "debug", "data": number})
    return "done"


@tool
def fail(request):
    return {}["sku"]


@tool
def die(request):
    print("RuntimeError: out of cheese", file=sys.stderr)
    os._exit(3)


@tool
def work(request, steps, pause):
    for step in range(1, steps + 1):
        time.sleep(pause)
        progress = {"progressToken": request["params"]["_meta"]["progressToken"], "progress": step, "total": steps}
        send(method="notifications/progress", params=progress | {"message": f"step {step}"})
    return "finished"


@tool
def hang(request):
    print("hanging", file=sys.stderr)
    wait_for(lambda: request["id"] in cancelled)
    print("told to stop", file=sys.stderr)


@tool
def grow(request):
    TOOLS["grown"] = echo, {"name": "grown", "inputSchema": OBJECT}
    send(method="notifications/tools/list_changed")
    return "grew"


@tool
def touch(request, uri, times=None):
    for _ in range(times or uri in listeners):
        send(method="notifications/resources/updated", params={"uri": uri})
    return str(uri in listeners)


@tool
def ask(request, method, params=None):
    """Puts a request to the client, and returns its answer."""
    if STATELESS:
        given = request["params"].get("inputResponses")
        question = {"resultType": "input_required", "inputRequests": {"q": {"method": method, "params": params or {}}}}
        return json.dumps(given["q"]) if given else question
    send(id=f"ask-{request['id']}", method=method, params=params or {})
    wait_for(lambda: f"ask-{request['id']}" in answers)
    return json.dumps(answers[f"ask-{request['id']}"])


@tool
def spawn(request):
    """Starts two children that ignore the end of their input and SIGTERM; one leaves the session."""
    code = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(120)"
    children = [subprocess.Popen([sys.executable, "-c", code], start_new_session=apart) for apart in (False, True)]
    return json.dumps([os.getpid(), *(child.pid for child in children)])


def list_tools(cursor):
    tools = [listed for _, listed in TOOLS.values()]
    if "pages" not in QUIRKS:
        return {"tools": tools}
    odd = [{"name": "broken", "inputSchema": "nonsense"}, {"name": "untyped", "inputSchema": {}}, tools[0]]
    return {"tools": tools[3:] + odd if cursor else tools[:3], "nextCursor": "again"}


def call_tool(request):
    try:
        result = TOOLS[request["params"]["name"]][0](request, **request["params"].get("arguments", {}))
    except Exception:
        sys.excepthook(*sys.exc_info())
        return {"content": [{"type": "text", "text": "the tool failed"}], "isError": True}
    return {"content": [{"type": "text", "text": result}]} if isinstance(result, str) else result


def result_of(request):
    params = request.get("params", {})
    capabilities = {"tools": {}, "prompts": {}, "resources": {"subscribe": True}, "completions": {}}
    match request["method"]:
        case "initialize" if not STATELESS:
            greeting = {"serverInfo": {"name": "scripted", "version": "1"}, "instructions": "Be brief."}
            return greeting | {"protocolVersion": params["protocolVersion"], "capabilities": capabilities}
        case "server/discover" if STATELESS:
            return {"supportedVersions": ["2026-07-28"], "capabilities": capabilities}
        case "server/discover" if "fragile" in QUIRKS:
            os._exit(1)
        case "tools/list":
            return list_tools(params.get("cursor"))
        case "tools/call":
            return call_tool(request)
        case "prompts/list" if "no-prompts" not in QUIRKS:
            arguments = [{"name": "city", "required": True, "description": "Where to."}, {"name": "days"}]
            return {"prompts": [{"name": "trip", "description": "Plan a trip.", "arguments": arguments}]}
        case "prompts/get":
            text = f"Plan a trip to {params['arguments']['city']}."
            return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}
        case "resources/list":
            return {"resources": [{"uri": "notes://index", "name": "index", "description": "All notes."}]}
        case "resources/templates/list":
            return {"resourceTemplates": [{"uriTemplate": "notes://by/{name}{?page}", "name": "note"}]}
        case "resources/read" if params["uri"].startswith("notes://"):
            return {"contents": [{"uri": params["uri"], "text": f"the text of {params['uri']}"}]}
        case "resources/subscribe" | "resources/unsubscribe" as method:
            (listeners.remove if "unsub" in method else listeners.append)(params["uri"])
            return {}
        case "completion/complete":
            values = {"ref/prompt": ["Oslo", "Osaka", "Rome"], "ref/resource": ["shopping"]}[params["ref"]["type"]]
            return {"completion": {"values": [v for v in values if v.startswith(params["argument"]["value"])]}}
    raise LookupError


def canned(request):
    """The next of the responses that `canned.json` has for this method. The last one is repeated."""
    responses = json.loads(CANNED.read_text()).get(request["method"]) if CANNED.exists() else None
    turns[request["method"]] = turn = turns.get(request["method"], -1) + 1
    return responses and responses[min(turn, len(responses) - 1)]


def answer(request):
    if response := canned(request):
        return send(id=request["id"], **response)
    if "picky" in QUIRKS and request.get("params", {}).get("capabilities", {}).get("elicitation"):
        return send(id=request["id"], error={"code": -32603, "message": 'Unrecognized field "form"'})
    try:
        result = result_of(request)
    except LookupError:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
    else:
        stamp = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if STATELESS else {}
        if result is not None:
            send(id=request["id"], result=stamp | result)
    return None


def main():
    if "greet" in QUIRKS:
        print("Welcome to my server!")
        print("warming up", file=sys.stderr)
    if "stubborn" in QUIRKS:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if "gated" in QUIRKS:
        wait_for(Path("go").exists)
    for line in sys.stdin:
        message = json.loads(line)
        if "method" not in message:
            answers[message["id"]] = message.get("result", message.get("error"))
        elif "id" in message:
            threading.Thread(target=answer, args=(message,), daemon=True).start()
        elif message["method"] == "notifications/cancelled":
            cancelled.add(message["params"]["requestId"])
    if "stubborn" in QUIRKS:
        time.sleep(120)


if __name__ == "__main__":
    main()
