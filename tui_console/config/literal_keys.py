"""Moves the keys that are written out in a server's or a plugin's table to variables."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any

from tui_console.secrets.names import is_secret_name
from tui_console.secrets.settings import replace_secrets


def extract_secrets(
    table: Mapping[str, Any], prefix: str, environment: Mapping[str, str]
) -> tuple[Any, dict[str, str]]:
    """Give the table with a `${VARIABLE}` for each literal secret, and those variables, under names that are free."""
    variables: dict[str, str] = {}

    def extract(label: str, value: str) -> str:
        label = label if is_secret_name(f"_{label}") else f"{label}_key"
        stems = (f"{prefix}_{number if number > 1 else ''}_{label}" for number in count(1))
        names = (re.sub(r"[^A-Z0-9]+", "_", stem.upper()) for stem in stems)
        name = next(name for name in names if variables.get(name, environment.get(name, value)) == value)
        variables[name] = value
        return f"${{{name}}}"

    return replace_secrets(table, extract), variables
