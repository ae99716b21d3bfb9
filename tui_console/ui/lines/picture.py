"""Images in half blocks, which need nothing from the terminal."""

import base64
import io
from functools import lru_cache
from typing import TYPE_CHECKING

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from tui_console.base.text import one_line
from tui_console.tools.tool import Image
from tui_console.ui.lines.blocks import Block, Paragraph
from tui_console.ui.look import Look

if TYPE_CHECKING:
    import PIL.Image

MAX_PIXELS = 25_000_000
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "ICO")


class Picture(Block):
    def __init__(self, image: Image, most_columns: int = 64) -> None:
        self._image = image
        self._most = most_columns

    def draw(self, width: int, look: Look) -> list[Strip]:
        try:
            pixels, caption = _shrink(self._image, min(width, self._most), look.colors["background"])
        except Exception as error:  # Pillow raises many kinds for a damaged file
            cause = str(error).partition(" <")[0]
            return Paragraph(f"{one_line(self._image.mime)} cannot be shown: {cause}", "muted").draw(width, look)
        data, columns = pixels.tobytes(), pixels.width

        def color(x: int, y: int) -> Color | None:
            at = 3 * (y * columns + x)
            return Color.from_rgb(*data[at : at + 3]) if y < pixels.height else None

        rows = [
            Strip(Segment("▀", Style(color=color(x, y), bgcolor=color(x, y + 1))) for x in range(columns))
            for y in range(0, pixels.height, 2)
        ]
        return rows + Paragraph(caption, "muted").draw(width, look)


@lru_cache(maxsize=16)
def _shrink(picture: Image, side: int, background: str) -> tuple["PIL.Image.Image", str]:
    import PIL.Image
    import PIL.ImageFile

    PIL.ImageFile.LOAD_TRUNCATED_IMAGES = True  # also forgives a wrong checksum on metadata, as browsers do
    with PIL.Image.open(io.BytesIO(base64.b64decode(picture.data)), formats=FORMATS) as image:
        caption = f"{image.format} {image.width}×{image.height}"
        if image.width * image.height > MAX_PIXELS:
            raise ValueError(f"it has more than {MAX_PIXELS:,} pixels")
        image.thumbnail((side, side))
        paper = PIL.Image.new("RGBA", image.size, background)
        return PIL.Image.alpha_composite(paper, image.convert("RGBA")).convert("RGB"), caption
