"""The commands and their options."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tui_console.config.options import Options

EPILOG = """\
With no command, the full-screen console opens. Options follow the command.
Exit status: 0 success; 1 a tool, source, model, scenario or lint rule failed; 2 bad usage or config."""


class _ServerOption(argparse.Action):
    """Notes an option with the position of its `--mcp`: the last one so far, or else the first."""

    def __call__(self, parser: argparse.ArgumentParser, args: argparse.Namespace, value: Any, _: Any = None) -> None:
        setattr(args, self.dest, [*(getattr(args, self.dest) or ()), (max(0, len(args.mcp) - 1), value)])


def _parser(name: str, description: str, **extra: Any) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"tuiconsole {name}".strip(),
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        **extra,
    )
    add = parser.add_argument_group("common options").add_argument
    add("--config", type=Path, metavar="FILE", help="a config.toml, or another client's JSON file")
    add("--model", action="append", default=[], metavar="NAME", help="a litellm name, builtin or auto")
    add("--api-base", metavar="URL", help="the model's address")
    add("--role", metavar="NAME", help="a named set of tools with a system message")
    add("--plugin", action="append", default=[], metavar="PATH", help="add a file, folder, ZIP or module:name")
    add("--mcp", action="append", default=[], metavar="SERVER", help="add an MCP server: 'COMMAND' or URL")
    add("--header", action=_ServerOption, metavar="'NAME: VALUE'", help="send a header to the --mcp URL before it")
    add("--protocol", action=_ServerOption, metavar="REVISION", help="speak this revision to the --mcp before it")
    add("--only", action="append", default=[], metavar="SOURCE", help="start only this plugin or server")
    add("--trust", action="store_true", help="use this folder's config.toml, .env and plugins/")
    add("--yes", action="store_true", help="answer yes to every question of approval")
    add("--json", action="store_true", help="print only JSON")
    return parser


COMMANDS = {
    "run": ("calls:run_command", "chat without the screen; each argument is one turn"),
    "call": ("calls:call_command", "call one tool"),
    "list": ("listing:list_command", "list the sources and their tools"),
    "lint": ("checks:lint_command", "find what makes your tools fail with clients and models"),
    "test": ("checks:test_command", "run scenarios"),
    "probe": ("probe:probe_command", "call your read-only tools with edge values, and check a server's protocol"),
    "eval": ("evals:eval_command", "measure whether a model chooses the right tools; no tool runs"),
    "proxy": ("proxy:proxy_command", "stand between a real client and a server: watch its calls, reload on save"),
    "plugin": ("plugin:plugin_command", "make, pack, install or remove a plugin"),
    "import": ("importing:import_command", "merge another client's config into config.toml"),
    "serve": ("mcp:serve_command", "offer the plugins as an MCP server over stdio"),
    "resource": ("mcp:resource_command", "list the MCP servers' resources, or read one"),
    "prompt": ("mcp:prompt_command", "list the MCP servers' prompts, or fill one in"),
}
"""Each command's function in this package, and what it does."""


def _add_own_arguments(parser: argparse.ArgumentParser, command: str) -> None:
    add = parser.add_argument
    match command:
        case "run":
            add("prompts", nargs="+", metavar="PROMPT")
        case "call":
            add("tool", metavar="TOOL", help="source.tool, or a bare name that is unique")
            add("pairs", nargs="*", default=[], metavar="KEY=VALUE")
            add("--args", metavar="JSON", help="the arguments as a JSON object; - reads it from stdin")
            add("--debug", action="store_true", help="give the plugin the terminal, for breakpoint() and pdb")
            add("--unchecked", action="store_true", help="send the arguments even if they do not fit the schema")
        case "list":
            group = parser.add_mutually_exclusive_group()
            group.add_argument("--snapshot", type=Path, metavar="FILE", help="write your tools in a stable form")
            group.add_argument("--check", type=Path, metavar="FILE", help="exit 1 with a diff if they have changed")
            add("--breaking", action="store_true", help="with --check: fail only on changes that break callers")
        case "lint":
            add("--strict", action="store_true", help="exit 1 for warnings too")
            add("--ignore", action="append", default=[], metavar="RULE", help="leave out a rule, or RULE:TOOL")
        case "test":
            add("paths", nargs="*", default=[], metavar="PATH")
            group = parser.add_mutually_exclusive_group()
            group.add_argument("--update", action="store_true", help="ask the model, and record its replies")
            group.add_argument("--live", action="store_true", help="ask the model; give --model twice to compare")
            group.add_argument("--accept", action="store_true", help="rewrite the expected results that differ")
            add("--strict", action="store_true", help="fail where a recording is stale")
            add("--repeat", type=int, default=1, metavar="N", help="run each scenario N times")
            add("--jobs", type=int, default=4, metavar="N", help="how many live runs go on at once")
            add("--min-pass", type=float, metavar="RATE", help="the share of runs that must pass, such as 0.9")
            add("--junit", type=Path, metavar="FILE", help="write a JUnit report")
            add("-k", dest="keyword", metavar="EXPRESSION", help="run only the scenarios that match")
            add("-n", dest="workers", metavar="N", help="run in N processes; needs pytest-xdist")
        case "probe":
            add("names", nargs="*", default=[], metavar="SOURCE|TOOL", help="by default, all of your own")
            add("--inputs", type=int, default=100, metavar="N", help="how many inputs each tool gets")
            add("--timeout", type=float, default=10, metavar="SECONDS", help="the silence that counts as a hang")
            add("--seed", type=int, default=0, metavar="N", help="try other inputs")
            add("--save", action="store_true", help="write each failure as a scenario")
        case "eval":
            add("paths", nargs="*", default=[], metavar="PATH")
            add("--repeat", type=int, default=1, metavar="N", help="ask each sentence N times")
            add("--jobs", type=int, default=8, metavar="N", help="how many requests go on at once")
            add("--min-pass", type=float, metavar="RATE", help="exit 1 if a model's rate is lower, such as 0.9")
            add("--save", type=Path, metavar="FILE", help="keep this run, for --against")
            add("--against", type=Path, metavar="FILE", help="compare with a saved run; exit 1 if worse beyond chance")
            group = parser.add_mutually_exclusive_group()
            group.add_argument("--generate", action="store_true", help="have a language model draft cases")
            group.add_argument("--improve", action="store_true", help="have descriptions rewritten, and measure them")
            add("--apply", action="store_true", help="with --improve: edit the source")
            add("--writer", metavar="MODEL", help="the model that drafts or rewrites; by default, the one under test")
        case "proxy":
            parser.usage = "%(prog)s [OPTIONS] -- COMMAND...\n       %(prog)s [OPTIONS] SERVER"
            add("server", nargs="?", metavar="SERVER", help="an entry of config.toml")
        case "plugin":
            add("action", choices=["new", "pack", "install", "remove"])
            add("target", metavar="NAME|PATH|ZIP")
            add("--vendor", action="store_true", help="with pack: include the dependencies' wheels")
        case "import":
            add("file", type=Path, metavar="FILE")
        case "resource":
            add("uri", nargs="?", metavar="URI")
        case "prompt":
            add("name", nargs="?", metavar="NAME")
            add("pairs", nargs="*", default=[], metavar="KEY=VALUE")
    if command in ("proxy", "serve"):
        add("--capture", type=Path, metavar="FILE", help="write the traffic here, not to the data folder")
    if command in ("run", "call", "list", "resource", "prompt"):
        add("--wire", action="store_true", help="print the MCP servers' frames to stderr")


def parse(words: Sequence[str]) -> argparse.Namespace:
    command = words[0] if words and words[0] in COMMANDS else None
    if command:
        summary = COMMANDS[command][1]
        parser = _parser(command, f"{summary[0].upper()}{summary[1:]}.")
        _add_own_arguments(parser, command)
        end = words.index("--") if command == "proxy" and "--" in words else len(words)
        args = parser.parse_intermixed_args(words[1:end])
        args.words = list(words[end + 1 :])
    else:
        listing = "\n".join(f"  {name:10}{summary}" for name, (_, summary) in COMMANDS.items())
        about = f"A terminal workbench for people who write tools for language models.\n\ncommands:\n{listing}"
        parser = _parser("", about, usage="%(prog)s [COMMAND] [OPTIONS]", epilog=EPILOG)
        parser.add_argument("--version", action="store_true", help="print the version")
        args, unknown = parser.parse_known_args(words)
        if unknown:
            parser.error(_explain(unknown[0]))
        if args.version:
            from tui_console.base.paths import VERSION

            print(f"tuiconsole {VERSION}")
            parser.exit()
    if len(args.model) > 1 and command not in ("test", "eval"):
        parser.error("only `test` and `eval` take more than one --model")
    for option in ("header", "protocol"):
        for position, value in getattr(args, option) or ():
            from tui_console.config.targets import with_option

            if not args.mcp:
                parser.error(f"--{option} goes with --mcp")
            args.mcp[position] = with_option(args.mcp[position], option, value)
    args.command = command
    return args


def _explain(word: str) -> str:
    from tui_console.base.errors import suggestion

    if word in COMMANDS:
        return f"options follow the command, as in: tuiconsole {word} --trust"
    return (
        f"unknown option {word}" if word.startswith("-") else f"unknown command {word!r}.{suggestion(word, COMMANDS)}"
    )


def to_options(args: argparse.Namespace) -> Options:
    return Options(
        config=args.config,
        model=args.model[0] if args.model else None,
        api_base=args.api_base,
        role=args.role,
        plugins=args.plugin,
        mcp=args.mcp,
        only=args.only,
        trust=args.trust,
    )
