"""Times `lint`, `list --snapshot` and `list --check` on a server with many tools, and measures their peak memory."""

import json
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import scratch, show

SIZES = (50, 500, 5000)
SERVER = Path(__file__).parents[1] / "tests/checks/lax.py"
VERBS = ("get", "list", "search", "export", "count", "archive", "approve", "assign")
THINGS = ("invoice", "ticket", "lead", "shipment", "contract", "refund", "meeting", "device", "report", "budget")


def tools(number: int, maximum: int) -> list[dict[str, object]]:
    """Makes tools of about 700 bytes each, with nested parameters, defaults and an output schema."""
    choose, made = random.Random(0).choice, []
    for n in range(number):
        verb, thing, other = choose(VERBS), choose(THINGS), choose(THINGS)
        period = {"type": "object", "properties": {"since": {"type": "string", "pattern": f"^\\d{{{n % 9}}}$"}}}
        fields = {
            f"{thing}_id": {"type": "string", "description": f"The id of the {thing} in region {n}."},
            "limit": {"type": "integer", "maximum": maximum, "default": n % 50, "description": "The most rows."},
            "order": {"type": "string", "enum": ["new", "old"], "default": "new", "description": "What comes first."},
            "period": {"$ref": "#/$defs/Period"},
        }
        made.append(
            {
                "name": f"{verb}_{thing}_{n}",
                "description": f"{verb.title()} each {thing} of region {n} that belongs to a {other}.",
                "inputSchema": {"type": "object", "properties": fields, "$defs": {"Period": period}},
                "outputSchema": {"type": "object", "properties": {"rows": {"type": "array", "items": period}}},
                "annotations": {"readOnlyHint": True},
            }
        )
    return made


def measure(label: str, *words: str, says: str) -> None:
    command = [sys.executable, "-m", "tui_console", *words, "--mcp", f'"{sys.executable}" "{SERVER}"', "--only", "lax"]
    start, peak = time.perf_counter(), 0
    with Path("output").open("w") as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
    assert says in Path("output").read_text(), Path("output").read_text()[-2000:]
    show(label, time.perf_counter() - start, "s")
    show("  its peak memory", peak / 1e6, "MB")


def main() -> None:
    with scratch():
        for number in SIZES:
            Path("lax.json").write_text(json.dumps({"tools/list": {"tools": tools(number, 100)}}))
            measure(f"lint {number:,} tools", "lint", says=f"in {number:,} tools")
            measure(f"list --snapshot, {number:,} tools", "list", "--snapshot", "tools.json", says="Wrote")
            measure(f"list --check, {number:,} tools, none changed", "list", "--check", "tools.json", says="as in")
            Path("lax.json").write_text(json.dumps({"tools/list": {"tools": tools(number, 60)}}))
            measure(f"list --check, {number:,} tools, all changed", "list", "--check", "tools.json", says="BREAKING")


if __name__ == "__main__":
    main()
