"""The evals of an open console: runs them on its model, and remembers each one's last answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.checks.evals import format as eval_format
from tui_console.checks.evals.answer import Answer
from tui_console.checks.evals.comparing import Comparison, compare, outcomes
from tui_console.checks.evals.report import Score
from tui_console.checks.evals.running import Batch, Run, announcements
from tui_console.checks.evals.suite import SourceError, prepare
from tui_console.checks.functions import all_functions
from tui_console.checks.scenarios.recording.saving import setup_keys
from tui_console.checks.scenarios.running.consoles import Consoles
from tui_console.console.console import Console
from tui_console.secrets.masking import MASK
from tui_console.tools.events import Notice
from tui_console.tools.tool import Json


@dataclass(frozen=True, eq=False)
class Measured:
    score: Score
    comparison: Comparison | None
    """With the run before, or with the descriptions as they were."""


class EvalSession:
    def __init__(self, console: Console) -> None:
        self.latest: dict[Path, Measured] = {}
        self._console = console

    async def run(
        self, paths: Sequence[Path], earlier: Mapping[str, str], on_progress: Callable[[int, int], object]
    ) -> None:
        """Run these evals.

        One with no last run is also asked with the `earlier` descriptions. Raises UserError and ModelError.
        """
        for path in paths:
            batch = await self._batch(path)
            before: Sequence[Answer] = self.latest[path].score.answers if path in self.latest else ()
            old = batch.suite.with_descriptions(earlier)
            batches = [batch] if before or old.tools == list(batch.suite.tools) else [replace(batch, suite=old), batch]
            for line in announcements(batches):
                self._tell(line)
            answers = await Run(batches, self._tell).ask_all(on_progress)
            now = answers[-len(batch.sentences) :]
            comparisons = compare(outcomes(before or answers[: -len(now)]), outcomes(now))
            self.latest[path] = Measured(Score(batch.model.name, now), next(iter(comparisons), None))

    def add_case(self, paths: Sequence[Path], say: str, tool: str | None, arguments: Json) -> Path:
        """Add it to the first of these evals that is about the tool's source, or to a new one. Raises UserError."""
        console = self._console
        case: Json = {key: value for key, value in (("say", say), ("tool", tool), ("arguments", arguments)) if value}
        if console.config.secrets.mask(case, "file") != case or MASK in str(case):
            raise UserError("That holds a secret, which would end up in the file.")
        source = console.toolbox.sources[tool.partition(".")[0]] if tool else None
        names = {name for each in source.tools for name in (each.id, each.name)} if source else set()
        for path in paths:
            if not source or any(known.tool in names for known in eval_format.load(path).cases):
                eval_format.add_case(path, case)
                return path
        folder = console.config.options.folder
        path = eval_format.free_path(folder, source.name if source else "tools")
        is_mine = not source.bundled if source else any(not each.bundled for each in console.toolbox.sources.values())
        eval_format.create(path, setup_keys(console, folder) | ({} if is_mine else {"role": "default"}), [case])
        return path

    async def _batch(self, path: Path) -> Batch:
        """Prepare an eval. Its sources start apart from the console's, since the file may name others."""
        consoles = Consoles(keep=0, functions=all_functions)
        try:
            suite = await prepare(eval_format.load(path), replace(self._console.config.options, role=None), consoles)
        except SourceError as error:
            raise UserError(str(error)) from error
        finally:
            await consoles.close()
        return Batch(suite, await self._console.model(), suite.sentences)

    def _tell(self, text: str) -> None:
        self._console.events.emit(Notice(text))
