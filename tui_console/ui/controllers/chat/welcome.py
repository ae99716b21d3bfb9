"""What an empty chat shows: a few things to try, with the user's own tools where there are any."""

from collections.abc import Sequence

from rich.text import Text

from tui_console.ui.keys import Keymap
from tui_console.ui.lines.blocks import Block, Paragraph, Styled

KEYS = {"switch_model": "model", "run_tool": "run a tool", "resume_chat": "resume"}


class Suggestion(Paragraph):
    """Clicking it puts it into the input."""


def welcome(lines: Sequence[str], keymap: Keymap) -> list[Block]:
    keys = (
        Text.assemble((keymap.label(name), "accent"), (f" {word}", "muted"), meta={"action": name})
        for name, word in KEYS.items()
        if keymap.label(name)
    )
    return [
        Block(),
        Paragraph("tuiconsole", "heading"),
        Paragraph("Say something, watch the call, edit the code, keep it as a test.", "muted"),
        Block(),
        Paragraph("Try one of these:"),
        *(Suggestion(line[:200], "primary", "  › ", "muted") for line in lines),
        Block(),
        Styled(Text("  ").join(keys)),
        Block(),
    ]
