"""The `import` command, which merges another client's config file into config.toml."""

import argparse
from dataclasses import asdict

from tui_console.base.errors import UserError
from tui_console.cli.headless import require_trust
from tui_console.cli.output import mask_with, show, show_json, warn
from tui_console.config.config import Config
from tui_console.config.importing import import_file
from tui_console.config.options import Options
from tui_console.config.trust import named_config


def import_command(args: argparse.Namespace, options: Options) -> int:
    require_trust(options)
    if options.config and not named_config(options):
        raise UserError("With `import`, --config names the .toml file to merge into.")
    config = Config(options)
    mask_with(config.secrets)
    outcome = import_file(options.folder / args.file, config)
    if args.json:
        show_json({"config": str(config.path), **asdict(outcome)})
    else:
        for note in outcome.notes:
            warn(note)
        places = {
            f"Added to {config.path}": outcome.added,
            "Already there": outcome.unchanged,
            f"Keys kept in {config.path.with_name('.env')}": outcome.variables,
        }
        show("\n".join(f"{place}: {', '.join(names)}" for place, names in places.items() if names) or "Nothing added.")
    return 1 if outcome.notes and not (outcome.added or outcome.unchanged) else 0
