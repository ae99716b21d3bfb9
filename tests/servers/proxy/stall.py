"""A server with no library, for tests to copy and edit. It answers each request on a thread of its own."""

import json
import os
import queue
import sys
import threading
import time

VERSION = "one"
TOOLS = ["version", "state", "wait", "ask", "die", "big", "echo"]
state = {"pid": os.getpid(), "subscribed": [], "initialized": False}
answers = queue.Queue()
turn = threading.Lock()


def send(**message):
    with turn:
        sys.stdout.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        sys.stdout.flush()


def call(name, arguments):
    if name == "wait":
        print("waiting", file=sys.stderr, flush=True)
        while not os.path.exists("go"):  # noqa: PTH110
            time.sleep(0.01)
    if name == "ask":
        send(id=0, method="elicitation/create", params={"message": VERSION})
        return answers.get()["action"]
    if name == "die":
        sys.excepthook(*_raised())
        os._exit(arguments.get("status", 3))
    if name == "big":
        return "x" * arguments["size"]
    return {"state": json.dumps(state | {"env": dict(os.environ)}), "echo": json.dumps(arguments)}.get(name, VERSION)


def _raised():
    try:
        raise RuntimeError("out of cheese")
    except RuntimeError:
        return sys.exc_info()


def answer(method, params):
    match method:
        case "initialize":
            state["client"] = params
            about = {"serverInfo": {"name": "stall", "version": "1"}, "protocolVersion": params["protocolVersion"]}
            return about | {"capabilities": {"tools": {}}}
        case "logging/setLevel":
            state["level"] = params["level"]
        case "resources/subscribe":
            state["subscribed"].append(params["uri"])
        case "tools/list":
            schema = {"type": "object", "properties": {"pin": {"type": "string", "format": "password"}, "city": {}}}
            return {"tools": [{"name": name, "description": "Does it.", "inputSchema": schema} for name in TOOLS]}
        case "tools/call" if "task" in params:
            return {"task": {"taskId": f"task-{VERSION}", "status": "working"}}
        case "tools/call":
            return {"content": [{"type": "text", "text": call(params["name"], params.get("arguments", {}))}]}
        case "tasks/result":
            return {"content": [{"type": "text", "text": VERSION}]}
    return {}


for line in sys.stdin:
    heard = json.loads(line)
    if "result" in heard:
        answers.put(heard["result"] if heard["id"] == 0 else {"action": "a wrong id"})
    elif "id" in heard:
        threading.Thread(
            target=lambda asked=heard: send(id=asked["id"], result=answer(asked["method"], asked.get("params", {}))),
            daemon=heard.get("params", {}).get("name") == "wait",
        ).start()
    elif heard["method"] == "exit":
        break
    elif heard["method"] == "notifications/initialized":
        state["initialized"] = True
