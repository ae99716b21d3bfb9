"""How scenarios are to be run, and on what."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tui_console.base.errors import UserError
from tui_console.base.paths import resolve_path
from tui_console.checks.scenarios.format.discovery import project_folder
from tui_console.checks.scenarios.format.references import anchored
from tui_console.checks.scenarios.format.scenario import Setup
from tui_console.config.options import Options
from tui_console.config.variables import expand, read_environment


@dataclass(frozen=True)
class RunOptions:
    options: Options = field(default_factory=Options)
    """Its sources are added to each scenario's; the rest applies where the scenario is silent."""
    live: bool = False
    update: bool = False
    models: Sequence[str] = ()
    repeat: int = 1
    strict: bool = False
    min_pass: float | None = None
    jobs: int = 4
    """How many live runs go on at once."""
    accept: bool = False
    only_harmless: bool = False
    """Nobody asked for this run, so no model is asked and no scenario runs that could change something."""

    def __post_init__(self) -> None:
        if self.live and self.update:
            raise UserError("--live and --update exclude each other.")
        if self.accept and (self.live or self.update or self.repeat > 1):
            raise UserError("--accept takes one replayed run, so it goes with no --live, --update or --repeat.")
        if len(self.models) > 1 and not self.live:
            raise UserError("Several models can be compared only with --live.")
        if self.update and (self.repeat > 1 or self.min_pass is not None):
            raise UserError("--update records one run, so it takes no --repeat or --min-pass.")
        if self.repeat < 1 or self.jobs < 1:
            raise UserError(f"{'--repeat' if self.repeat < 1 else '--jobs'} must be at least 1.")
        if self.min_pass is not None and not 0 < self.min_pass <= 1:
            raise UserError("--min-pass is a share above 0 and up to 1, such as 0.9.")

    @property
    def contenders(self) -> list[str | None]:
        """The models to run each scenario with; None is the configured one."""
        return [*dict.fromkeys(self.models)] or [self.options.model]

    def options_for(self, setup: Setup, path: Path) -> Options:
        """Gives what the console starts with for the scenario or test in `path`. Raises UserError."""
        given, base = self.options, path.parent
        folder = resolve_path(setup.folder, base).resolve() if setup.folder else project_folder(base, given.folder)
        if not folder.is_dir():
            raise UserError(f"{path}: folder: {folder} does not exist")
        config = resolve_path(setup.config, base) if setup.config else given.config and given.folder / given.config
        plugins = [anchored(text, base) for text in setup.plugins]
        plugins += [anchored(text, given.folder) for text in given.plugins]
        options = Options(
            folder=folder,
            config=config and config.resolve(),
            model=None if self.live else self.contenders[0],
            api_base=given.api_base,
            plugins=tuple(dict.fromkeys(plugins)),
            only=tuple(setup.only or given.only),
            trust=True,
            read_only=True,
        )
        servers = setup.mcp and expand(setup.mcp, read_environment(options), f"{path}: mcp")
        return replace(options, mcp=tuple(dict.fromkeys([*servers, *given.mcp])))
