"""Reads the colours that settings take."""

import re
from typing import Annotated

import webcolors
from pydantic import AfterValidator, Field

from tui_console.base.errors import suggestion

CONSOLE_COLORS = {
    "black": "#000000",
    "darkblue": "#000080",
    "darkgreen": "#008000",
    "darkcyan": "#008080",
    "darkred": "#800000",
    "darkmagenta": "#800080",
    "darkyellow": "#808000",
    "gray": "#c0c0c0",
    "darkgray": "#808080",
    "blue": "#0000ff",
    "green": "#00ff00",
    "cyan": "#00ffff",
    "red": "#ff0000",
    "magenta": "#ff00ff",
    "yellow": "#ffff00",
    "white": "#ffffff",
}


def normalize(color: str) -> str:
    """Give each colour one spelling: "Dark Red" and "DarkRed" are both "darkred"."""
    name = re.sub(r"[\s_-]", "", color).lower()
    known = [*CONSOLE_COLORS, *webcolors.names()]
    if name not in known and not re.fullmatch(r"#([0-9a-f]{3}){1,2}", name):
        hint = suggestion(name, known) or " Use a name such as cyan, or hex such as #00afd7."
        raise ValueError(f"{color!r} is not a colour.{hint}")
    return name


def to_hex(color: str) -> str:
    """Give the value of a normalized colour."""
    return color if color.startswith("#") else CONSOLE_COLORS.get(color) or str(webcolors.name_to_hex(color))


Color = Annotated[str, AfterValidator(normalize), Field(examples=list(CONSOLE_COLORS))]
