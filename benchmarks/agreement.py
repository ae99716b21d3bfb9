"""Compares the verdicts of `tuiconsole eval` with those of direct requests to Ollama, on public cases.

    python -m benchmarks.agreement BFCL_FOLDER --api-base http://127.0.0.1:11434 --model granite

Each case becomes an eval whose tools come from an MCP server. The direct request has the same system message and the
tools as published, and this file judges its reply. Use a model whose temperature is 0.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from datetime import date
from pathlib import Path

import httpx2

from benchmarks import bfcl
from benchmarks.harness import scratch
from benchmarks.sentence_sets import Case
from tui_console.chat.roles import DATE_PREFIX, DEFAULT_MESSAGE
from tui_console.checks.evals.format import create
from tui_console.tools.tool import Json, Tool

COUNTS = {"simple_python": 40, "multiple": 40, "irrelevance": 20}
SERVER = """
import json, sys
hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "bfcl", "version": "1"}}
results = {"initialize": hello, "tools/list": {"tools": json.load(open(sys.argv[1]))}}
for request in map(json.loads, sys.stdin):
    known = results.get(request["method"])
    answer = {"result": known} if known else {"error": {"code": -32601, "message": "Method not found"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)
"""


def certain_arguments(case: Case) -> Json:
    """Pick the arguments that have one allowed value, and that is a number, a flag or a text."""
    only = {name: allowed[0] for name, allowed in (case.arguments or {}).items() if len(allowed) == 1}
    return {name: value for name, value in only.items() if isinstance(value, int | float | str) and value != ""}


def write_eval(stem: str, tools: list[Tool], case: Case) -> None:
    wanted = {"tool": case.tool.removeprefix("bfcl."), "arguments": certain_arguments(case)} if case.tool else {}
    top = {"mcp": [f"{sys.executable} bfcl.py {stem}.tools"], "only": ["bfcl"]}
    create(Path(f"{stem}.eval.toml"), top, [{"say": case.sentence} | wanted])
    listed = [{"name": tool.name, "description": tool.description, "inputSchema": tool.schema} for tool in tools]
    Path(f"{stem}.tools").write_text(json.dumps(listed))


def ask_directly(args: argparse.Namespace, tools: list[Tool], case: Case) -> Json | None:
    """Return the first call that the model makes."""
    system = f"{DEFAULT_MESSAGE}\n\n{DATE_PREFIX}{date.today():%A, %Y-%m-%d}."
    functions = [{"name": tool.name, "description": tool.description, "parameters": tool.schema} for tool in tools]
    body = {
        "model": args.model,
        "messages": [{"role": "system", "content": system}, {"role": "user", "content": case.sentence}],
        "tools": [{"type": "function", "function": function} for function in functions],
    }
    lines = httpx2.post(f"{args.api_base}/api/chat", json=body, timeout=600, trust_env=False).text.splitlines()
    return next(
        (call["function"] for line in lines for call in json.loads(line)["message"].get("tool_calls", ())), None
    )


def verdict(call: Json | None, case: Case) -> str:
    if not call:
        return "no_call" if case.tool else "right"
    if f"bfcl.{call['name']}" != case.tool:
        return "wrong_tool" if case.tool else "stray_call"
    return "right" if call["arguments"].items() >= certain_arguments(case).items() else "wrong_arguments"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda path: Path(path).absolute())
    parser.add_argument("--api-base", required=True)
    parser.add_argument("--model", required=True)
    args = parser.parse_args()
    cases = [each for name, count in COUNTS.items() for each in bfcl.load(args.folder, name, held_out=True)[:count]]
    with scratch():
        Path("bfcl.py").write_text(SERVER)
        for number, (tools, case) in enumerate(cases):
            write_eval(f"{number:03}", tools, case)
        words = ["eval", "--json", "--jobs", "1", "--model", f"ollama/{args.model}", "--api-base", args.api_base]
        printed = subprocess.run([sys.executable, "-m", "tui_console", *words], stdout=subprocess.PIPE, check=True)
    totals = Counter[str]()
    for ours, (tools, case) in zip(json.loads(printed.stdout)["cases"], cases, strict=True):
        call = ask_directly(args, tools, case)
        theirs = verdict(call, case)
        totals.update(same=ours["verdict"] == theirs, right=ours["ok"] is True, direct=theirs == "right")
        if ours["verdict"] != theirs:
            print(f"{case.sentence}\n  eval:   {ours['verdict']} {ours['calls'][:1]} {ours['reason']}")
            print(f"  direct: {theirs} {call}", flush=True)
    print(
        f"The same verdict: {totals['same']} of {len(cases)}. Right: {totals['right']}; directly, {totals['direct']}."
    )


if __name__ == "__main__":
    main()
