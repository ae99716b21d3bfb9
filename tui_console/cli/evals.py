"""`eval`, with `--generate` and `--improve`."""

import argparse
import asyncio
import sys
import textwrap
import time
from collections.abc import Awaitable, Sequence
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.base.text import count
from tui_console.checks.evals import SUFFIX, comparing
from tui_console.checks.evals import format as eval_format
from tui_console.checks.evals.answer import Answer
from tui_console.checks.evals.applying import apply
from tui_console.checks.evals.generating import HEADING, draft_cases
from tui_console.checks.evals.improving import Rewrite, improve
from tui_console.checks.evals.report import Report
from tui_console.checks.evals.running import Batch, Run, announcements
from tui_console.checks.evals.suite import SourceError, Suite, prepare, suite_of
from tui_console.checks.evals.writer import Writer
from tui_console.checks.functions import all_functions
from tui_console.checks.scenarios.format.discovery import find
from tui_console.checks.scenarios.recording.saving import setup_keys
from tui_console.checks.scenarios.running.consoles import Consoles
from tui_console.checks.scenarios.running.options import RunOptions
from tui_console.cli.headless import headless_console, settle
from tui_console.cli.output import mask_with, show, show_json, show_status, warn
from tui_console.config.options import Options
from tui_console.models.llm.language_model import LanguageModel
from tui_console.models.protocol import Model, ModelError
from tui_console.tools.tool import Json

PROGRESS_SECONDS = 10
"""Between two lines of progress, where stderr is no terminal."""


async def eval_command(args: argparse.Namespace, options: Options) -> int:
    _check_usage(args)
    consoles = Consoles(keep=1, functions=all_functions)
    try:
        if args.generate:
            return await _generate(args, options)
        return await (_improve if args.improve else _measure)(args, options, consoles)
    except (SourceError, ModelError) as error:
        warn(str(error))
        return 1
    finally:
        await consoles.close()


def _check_usage(args: argparse.Namespace) -> None:
    RunOptions(live=True, repeat=args.repeat, min_pass=args.min_pass, jobs=args.jobs)
    writes = args.generate or args.improve
    if args.apply and not args.improve:
        raise UserError("--apply goes with --improve.")
    if args.writer and not writes:
        raise UserError("--writer goes with --generate or --improve.")
    if writes and len(args.model) > 1:
        raise UserError("--generate and --improve take one --model.")
    if writes and (args.save or args.against or args.min_pass):
        raise UserError("--generate and --improve take no --save, --against or --min-pass.")
    if args.generate and len(args.paths) > 1:
        raise UserError("--generate writes one file, so it takes one PATH.")


async def _batches(args: argparse.Namespace, options: Options, consoles: Consoles) -> list[Batch]:
    try:
        paths = find([Path(path) for path in args.paths] or [Path.cwd()], SUFFIX)
    except UserError as error:
        raise UserError(str(error) if args.paths else f"{error} `tuiconsole eval --generate` drafts one.") from error
    evals = [eval_format.load(path) for path in paths]
    batches = []
    for loaded in evals:
        suite = await prepare(loaded, options, consoles)
        mask_with(suite.secrets)
        for name in dict.fromkeys(args.model or [suite.role_model]):
            model = await _usable(consoles.model(suite.options, name))
            batches.append(Batch(suite, model, [*suite.sentences] * args.repeat))
    return batches


async def _usable(choice: Awaitable[Model]) -> Model:
    """Wait for a model, and raise UserError if it has no provider or no key."""
    model = await choice
    if isinstance(model, LanguageModel):
        try:
            await model.verify()
        except ModelError as error:
            raise UserError(str(error)) from error
    return model


def _announce(batches: Sequence[Batch]) -> None:
    for line in announcements(batches):
        warn(line)


async def _ask_all(run: Run) -> list[Answer]:
    """Run it, with its progress on stderr."""
    due = time.monotonic() + PROGRESS_SECONDS

    def show_progress(done: int, total: int) -> None:
        nonlocal due
        if sys.stderr.isatty():
            show_status(f"{done:,} of {total:,} answered")
        elif time.monotonic() > due:
            due = time.monotonic() + PROGRESS_SECONDS
            warn(f"{done:,} of {total:,} answered")

    try:
        return await run.ask_all(show_progress)
    finally:
        show_status("")


async def _measure(args: argparse.Namespace, options: Options, consoles: Consoles) -> int:
    earlier = comparing.read_run(args.against) if args.against else None
    if args.save and args.save.exists() and args.save.stat().st_size:
        comparing.read_run(args.save)  # only a saved run may be replaced
    batches = await _batches(args, options, consoles)
    if earlier is not None:
        planned = [
            comparing.Outcome(say=each.say, model=b.model.name, ok=True) for b in batches for each in b.sentences
        ]
        if len(comparing.compare(earlier, planned)) < len({batch.model.name for batch in batches}):
            raise UserError(f"{args.against} has no answer to any of these sentences, for one of the models.")
    _announce(batches)
    run, is_interrupted = Run(batches, warn, args.jobs), False
    try:
        await _ask_all(run)
    except asyncio.CancelledError:
        is_interrupted = True
        warn(f"Interrupted after {len(run.answers):,} of {count(run.total, 'request')}.")
    report = Report(run.answers)
    data = report.to_json() | ({"interrupted": True} if is_interrupted else {})
    comparisons = comparing.compare(earlier or [], comparing.outcomes(run.answers))
    if comparisons:
        worst = min(comparisons, key=lambda each: (not each.is_worse, each.p))
        data["against"] = worst.to_json() | {"models": [each.to_json() for each in comparisons]}
    if args.json:
        show_json(data)
    elif run.answers:
        show("\n\n".join([report.text(), *("\n".join(each.lines()) for each in comparisons)]))
    if args.save and any(answer.is_counted for answer in run.answers):
        path = (
            args.save.with_suffix(f".partial{args.save.suffix}") if is_interrupted and args.save.exists() else args.save
        )
        comparing.save_run(path, data)
        warn(f"Saved the run in {path}.")
    shortfalls = report.shortfalls(args.min_pass)
    for shortfall in shortfalls:
        warn(shortfall)
    return 130 if is_interrupted else int(bool(shortfalls) or any(each.is_worse for each in comparisons))


async def _generate(args: argparse.Namespace, options: Options) -> int:
    target = Path(args.paths[0] if args.paths else ".")
    is_file = target.name.lower().endswith(SUFFIX)
    if is_file and target.exists():
        raise UserError(f"{target} exists already. Choose another name, or delete it.")
    if not is_file and not target.is_dir():
        raise UserError(f"{target} is neither a folder nor a name that ends with {SUFFIX}.")
    async with headless_console(args, options) as console:
        await settle(console)
        tools = suite_of(console, eval_format.Eval.empty(target), options.role).tools
        sources = list(dict.fromkeys(tool.source for tool in tools))
        path = target if is_file else eval_format.free_path(target, sources[0] if len(sources) == 1 else "tools")
        top = setup_keys(console, path.absolute().parent) | ({"role": options.role} if options.role else {})
        model = await _usable(console.models.get(args.writer) if args.writer else console.model())
        writer = Writer(model, console.config.secrets, warn, args.jobs)
        warn(f"Sending {count(len(tools) + 1, 'request')} to {writer.name}.")
        cases = console.config.secrets.mask(await draft_cases(tools, writer), "file")
    eval_format.create(path, top, cases, HEADING.format(writer=writer.name))
    sentences = sum(len(case.say) for case in eval_format.load(path).cases)
    if missed := [tool.id for tool in tools if all(case.get("tool") != tool.id for case in cases)]:
        warn(f"No usable case was drafted for {', '.join(missed)}.")
    if args.json:
        show_json({"file": str(path), "sentences": sentences, "writer": writer.name})
    else:
        show(f"Wrote {count(sentences, 'model-labelled sentence')} to {path}. Read them before you rely on them.")
    return 0


async def _improve(args: argparse.Namespace, options: Options, consoles: Consoles) -> int:
    batches = await _batches(args, options, consoles)
    first = batches[0]
    model = await _usable(consoles.model(first.suite.options, args.writer)) if args.writer else first.model
    writer = Writer(model, first.suite.secrets, warn, args.jobs)
    _announce(batches * 2)
    found = await improve(batches, writer, lambda some: _ask_all(Run(some, warn, args.jobs)))
    rewrites = []
    for rewrite in found.proposed:
        suite = next(batch.suite for batch in batches if rewrite.tool in batch.suite.tools)
        rewrites.append(await _propose(rewrite, suite, options, args))
    if args.json:
        held_out = found.held_out and found.held_out.to_json()
        show_json({"conclusion": found.conclusion, "rewrites": rewrites, "held_out": held_out})
        return 0
    hint = ["--apply measures again, and edits the source."] if rewrites and not args.apply else []
    show("\n".join([*(found.held_out.lines() if found.held_out else []), found.conclusion, *hint]))
    return 0


async def _propose(rewrite: Rewrite, suite: Suite, options: Options, args: argparse.Namespace) -> Json:
    """Show a rewrite, and with --apply put it in place."""
    old, edited, fate = rewrite.tool.description, None, ""
    if args.apply:
        try:
            edited = str(await apply(rewrite, suite, options))
            fate = f"Edited {edited}.\n"
        except UserError as error:
            fate = f"Not applied: {error}. The new text is:\n{rewrite.text}\n"
    if not args.json:
        removed = textwrap.indent(old or "(no description)", "- ", lambda line: True)
        show(f"{rewrite.tool.id} (about {rewrite.tokens:+} tokens a request)\n{removed}\n+ {rewrite.text}\n{fate}")
    return {"tool": rewrite.tool.id, "old": old, "new": rewrite.text, "tokens": rewrite.tokens, "edited": edited}
