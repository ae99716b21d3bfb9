import json
import sys

HOURS = {"name": "hours", "description": "Give the opening hours.", "inputSchema": {"type": "object"}}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}, "resources": {}},
        "serverInfo": {"name": "desk", "version": "1"},
        "instructions": "The desk is closed on Sundays.",
    },
    "tools/list": {"tools": [HOURS | {"annotations": {"readOnlyHint": True}}]},
    "tools/call": {"content": [{"type": "text", "text": "9 to 5"}]},
    "resources/list": {"resources": [{"uri": "desk://rules", "name": "rules"}]},
    "resources/templates/list": {"resourceTemplates": []},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = RESULTS.get(request["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "No such method."}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
