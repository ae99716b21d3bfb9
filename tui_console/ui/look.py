"""A theme file and the user's three colours, as styles to draw with."""

from collections.abc import Mapping
from pathlib import Path

from rich.console import Console, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.theme import Theme as RichTheme
from textual.color import Color, ColorParseError
from textual.strip import Strip
from textual.theme import Theme

from tui_console.base import paths
from tui_console.base.errors import UserError, suggestion
from tui_console.base.files import read_toml

READABLE = 4.5
"""The contrast that WCAG asks of text."""

MARKDOWN = {
    **dict.fromkeys(["h1", "h2", "h3"], "bold {primary}"),
    **dict.fromkeys(["h4", "h5", "h6"], "bold"),
    **dict.fromkeys(["item.bullet", "item.number", "list"], "{primary}"),
    **dict.fromkeys(["hr", "table.border"], "{border}"),
    "table.header": "bold",
    "code": "{accent}",
    "code_block": "{foreground}",
    "block_quote": "{muted}",
    "link": "{primary}",
    "link_url": "underline {primary}",
}


def read_theme(path: Path) -> tuple[dict[str, str], bool]:
    """A theme's colours, and whether it is dark. What it leaves out comes from `dark` or `light`."""
    own = read_toml(path)
    dark = own.pop("dark", True)
    if not isinstance(dark, bool):
        raise UserError(f"{path}: dark should be true or false")
    colors = read_toml(paths.bundled("themes") / ("dark.toml" if dark else "light.toml"))
    del colors["dark"]
    for key, value in own.items():
        if key not in colors:
            raise UserError(f"{path}: unknown key {key!r}.{suggestion(key, colors)}")
        try:
            colors[key] = Color.parse(str(value)).hex6
        except ColorParseError as error:
            raise UserError(f"{path}: {key}: {value!r} is not a colour") from error
    return colors, dark


def contrast(first: Color, second: Color) -> float:
    def luminance(color: Color) -> float:
        red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color.normalized)
        return float(0.2126 * red + 0.7152 * green + 0.0722 * blue) + 0.05

    darker, lighter = sorted((luminance(first), luminance(second)))
    return lighter / darker


def readable(color: str, background: str) -> str:
    """The colour itself, or as little lighter or darker as it takes to read it."""
    ink, paper = Color.parse(color), Color.parse(background)
    far = Color(0, 0, 0) if paper.brightness > 0.5 else Color(255, 255, 255)
    steps = (ink.blend(far, step / 20) for step in range(20))
    return next((step for step in steps if contrast(step, paper) >= READABLE), far).hex6


class Look:
    """In Rich text, each of the theme's keys is the name of a style."""

    def __init__(self, path: Path, chosen: Mapping[str, str]) -> None:
        colors, self.dark = read_theme(path)
        self.colors = colors | {key: readable(color, colors["background"]) for key, color in chosen.items()}
        styles = self.colors | {f"markdown.{key}": style.format(**colors) for key, style in MARKDOWN.items()}
        styles |= {"heading": f"bold {colors['primary']}", "strong": "bold", "faint": f"italic {colors['muted']}"}
        self.console = Console(theme=RichTheme(styles), color_system="truecolor", markup=False, emoji=False)
        self.paper = Style(color=colors["foreground"], bgcolor=colors["background"])
        self.cursor = Style(bgcolor=Color.parse(colors["background"]).blend(Color.parse(colors["primary"]), 0.22).hex6)
        self.resting_cursor = Style(bgcolor=colors["surface"])
        self.selection = Style(color=colors["background"], bgcolor=colors["primary"])
        self.found = Style(color=colors["background"], bgcolor=colors["warning"])

    @property
    def theme(self) -> Theme:
        """Named for its colours, since Textual repaints only when the name changes."""
        c = self.colors
        variables = {key.replace("_", "-"): c[key] for key in ("muted", "system_prompt", "user_prompt")}
        variables |= {"line": c["border"], "border": c["primary"], "input-selection-background": f"{c['primary']} 35%"}
        return Theme(
            name=f"look-{hash((*c.values(), self.dark)) & 0xFFFFFFFF}",
            primary=c["primary"],
            accent=c["accent"],
            success=c["success"],
            warning=c["warning"],
            error=c["error"],
            foreground=c["foreground"],
            background=c["background"],
            surface=c["surface"],
            panel=c["surface"],
            dark=self.dark,
            variables=variables,
        )

    def draw(self, content: RenderableType, width: int, style: str = "") -> list[Strip]:
        options = self.console.options.update(width=max(width, 1), highlight=False)
        segments = self.console.render(content, options)
        base = self.console.get_style(style) if style else None
        lines = Segment.split_and_crop_lines(Segment.apply_style(segments, base), width, None, False, False)
        return [Strip(line) for line in lines]
