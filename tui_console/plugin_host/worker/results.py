"""Turns what a function returns into a Result."""

import base64
import json
from typing import Any

from pydantic_core import to_jsonable_python

from tui_console.api.tools import Image as Picture
from tui_console.tools.tool import Image, Result

_MAGIC = {b"\x89PNG\r\n": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF87a": "image/gif", b"GIF89a": "image/gif"}


def to_result(value: Any) -> Result:
    if isinstance(value, Result):
        return value
    items = value if isinstance(value, list | tuple) else [value]
    found = [_image(item) for item in items]
    images = tuple(filter(None, found))
    if images:
        rest = [item for item, image in zip(items, found, strict=True) if not image]
        value = "\n".join(rest) if all(isinstance(item, str) for item in rest) else rest
    if value is None:
        return Result()
    data = value if type(value) is str else _to_json(value)
    text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
    return Result(text.encode(errors="replace").decode(), None if isinstance(data, str) else data, images)


def _to_json(value: Any) -> Any:
    try:
        data = to_jsonable_python(value, fallback=_plain)
    except UnicodeDecodeError:
        data = to_jsonable_python(value, fallback=_plain, bytes_mode="base64")
    return json.loads(json.dumps(data), parse_constant=str)  # JSON has no NaN or Infinity


def _plain(value: Any) -> Any:
    """Convert what pydantic does not know: an array, a database row, or else any object to its text."""
    if isinstance(value, Picture):
        raise TypeError("return an Image alone or in a list, not inside another value")
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "keys") and hasattr(value, "__getitem__") and not hasattr(value, "to_string"):
        return dict(value)
    return str(value)


def _image(value: Any) -> Image | None:
    if isinstance(value, bytes):
        value = next((Picture(value, mime) for magic, mime in _MAGIC.items() if value.startswith(magic)), None)
    elif hasattr(type(value), "_repr_png_"):  # as Pillow's have, though not for every mode, such as CMYK
        png = value._repr_png_() or (hasattr(type(value), "convert") and value.convert("RGB")._repr_png_())
        value = Picture(png) if isinstance(png, bytes) else None
    return Image(value.mime, base64.b64encode(value.data).decode()) if isinstance(value, Picture) else None
