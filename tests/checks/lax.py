"""A server that checks nothing. lax.json in the working folder, if it is there, overrides its results by method."""

import json
import sys
from pathlib import Path

N = {"type": "object", "properties": {"n": {"type": "integer", "description": "A number."}}}
DOUBLE = {"name": "double", "description": "Multiply by two.", "inputSchema": N, "annotations": {"readOnlyHint": True}}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}, "resources": {}, "prompts": {}},
        "serverInfo": {"name": "lax", "version": "1"},
        "instructions": "Use double for sums.",
    },
    "tools/list": {"tools": [DOUBLE]},
    "resources/list": {"resources": [{"uri": "lax://rules", "name": "rules", "mimeType": "text/plain"}]},
    "resources/templates/list": {"resourceTemplates": [{"uriTemplate": "lax://notes/{id}", "name": "note"}]},
    "prompts/list": {"prompts": [{"name": "greet", "arguments": [{"name": "who", "required": True}]}]},
}


def answer(method, params):
    match method, params:
        case "tools/call", {"arguments": {"n": n}}:
            return {"content": [{"type": "text", "text": str(n * 2)}]}
        case "resources/read", {"uri": "lax://rules" | "lax://notes/7" as uri}:
            return {"contents": [{"uri": uri, "text": "Be kind."}]}
        case "prompts/get", {"arguments": {"who": who}}:
            return {"messages": [{"role": "user", "content": {"type": "text", "text": f"Greet {who}."}}]}
    return RESULTS.get(method)


if __name__ == "__main__":
    if Path("lax.json").exists():
        RESULTS |= json.loads(Path("lax.json").read_text())
    for line in RESULTS.get("noise", ()):
        print(line, flush=True)
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            refusal = {"code": -32602 if request["method"].endswith(("read", "get")) else -32601, "message": "Unknown."}
            reply = {"error": refusal} if result is None else {"result": result}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
