"""How well a model calls the bundled tools through its prompt. Needs a model server, so `make bench` leaves it out.

    python -m benchmarks.prompted --api-base http://127.0.0.1:8080/v1 [--model NAME] [--max-tools 8] [SENTENCES.jsonl]

Each line of the file is {"say": ..., "tool": an id or null, "arguments": {...}}. A sentence's call is judged and
never run. The two tasks do run, in a scratch folder, and may only translate and write files.
"""

import argparse
import asyncio
import json
import os
from pathlib import Path

import tomli_w

from benchmarks.harness import scratch, show
from tui_console.chat import roles
from tui_console.checks.functions import all_functions
from tui_console.config.options import Options
from tui_console.console.console import Console
from tui_console.console.unattended import Unattended
from tui_console.models.protocol import ModelError
from tui_console.tools.call import Call
from tui_console.tools.host import Answer
from tui_console.tools.messages import Message, Request, ToolRequest
from tui_console.tools.tool import Json

SOURCE = "The garden is quiet in the morning.\n"
TASKS = {
    "rain.txt": ("Translate 'It is raining today' into French and save it to rain.txt", "It is raining today"),
    "garden.de.txt": ("Translate the file garden.txt into German, into the file garden.de.txt", SOURCE),
}
"""For each file that must be written: what the user says, and the text that must not be left as it is."""


class FilesOnly(Unattended):
    async def approve(self, call: Call) -> tuple[Answer, Json]:
        return await self.confirm("", call, False), call.sent

    async def confirm(self, question: str, call: Call | None, can_remember: bool) -> Answer:
        """Yes only for files in the scratch folder."""
        if not (call and call.tool.startswith(("files.", "translation."))):
            return "no"
        paths = [Path(str(call.sent.get(key, "."))).expanduser().resolve() for key in ("path", "source", "target")]
        return "once" if all(path.is_relative_to(Path.cwd()) for path in paths) else "no"


async def first_call(console: Console, sentence: str) -> ToolRequest | None:
    system = roles.system_message(console.role, console.toolbox, console.offered)
    request = Request(system, [Message("user", sentence)], console.offered, max_tokens=120)
    reply = await (await console.model()).reply(request, lambda delta: None)
    return next(iter(reply.message.calls), None)


def same(expected: Json, given: Json) -> bool:
    def plain(value: object) -> str:
        return str(value).lower().replace(" ", "")

    return all(plain(given.get(name)) == plain(value) for name, value in expected.items())


async def judge(console: Console, cases: list[Json]) -> None:
    tools = arguments = stray = 0
    for case in cases:
        try:
            call = await first_call(console, case["say"])
            got = f"{call.tool} {call.arguments}" if call else "no call"
        except ModelError as error:
            call, got = None, str(error)[:200]
        right_tool = (call and call.tool) == case["tool"]
        right = right_tool and (not call or same(case["arguments"], call.arguments))
        tools += bool(case["tool"]) and right_tool
        arguments += bool(case["tool"]) and right
        stray += not case["tool"] and not right
        if not right:
            print(f"  {'arguments' if right_tool else 'tool':<10}{case['say']!r}: {got}", flush=True)
    named = sum(bool(case["tool"]) for case in cases)
    show("the right tool first", tools, f"of {named}")
    show("the right tool and arguments", arguments, f"of {named}")
    show("a stray call", stray, f"of {len(cases) - named}")


async def run_tasks(console: Console) -> None:
    Path("garden.txt").write_text(SOURCE, encoding="utf-8")
    for name, (sentence, original) in TASKS.items():
        console.chat.clear_history()
        turn = await console.chat.say(sentence)
        written = Path(name).read_text(encoding="utf-8").strip() if Path(name).exists() else ""
        print(f"  {[call.tool for call in turn.calls]} wrote {written!r}, then: {turn.error or turn.answer!r}")
        show(f"finished with {name} written", not turn.error and written not in ("", original.strip()), "of 1")


async def measure(given: argparse.Namespace, cases: list[Json], key: str | None) -> None:
    settings = {"name": given.model, "api_base": given.api_base, "api_key": key, "max_tools": given.max_tools}
    settings = {name: value for name, value in settings.items() if value}
    model = settings | {"tool_calling": given.tool_calling, "max_rounds": 6}
    Path("config.toml").write_text(tomli_w.dumps({"model": model}), encoding="utf-8")
    console = Console(Options(trust=True), FilesOnly(), functions=all_functions)
    console.start()
    try:
        console.switch_role(given.role)
        await console.toolbox.settle()
        if given.only != "tasks":
            await judge(console, cases)
        if given.only != "sentences":
            await run_tasks(console)
    finally:
        await console.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sentences", nargs="?", type=Path, default=Path(__file__).with_suffix(".jsonl"))
    parser.add_argument("--api-base", required=True)
    parser.add_argument("--model", help="the server's first model, when left out")
    parser.add_argument("--key-variable", help="the environment variable that holds the server's key")
    parser.add_argument("--tool-calling", default="prompt", choices=["prompt", "native", "auto"])
    parser.add_argument("--max-tools", type=int)
    parser.add_argument("--role", default=roles.DEFAULT_ROLE)
    parser.add_argument("--only", choices=["sentences", "tasks"])
    given = parser.parse_args()
    cases = [json.loads(line) for line in given.sentences.read_text("utf-8-sig").split("\n") if line.strip()]
    key = os.environ[given.key_variable] if given.key_variable else None
    with scratch():
        asyncio.run(measure(given, cases, key))


if __name__ == "__main__":
    main()
