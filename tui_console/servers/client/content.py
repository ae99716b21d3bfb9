"""Turns the results of tools, resources and prompts, as a server sent them, into our own."""

import base64
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tui_console.servers.client.fields import Fields, type_name
from tui_console.tools import schema
from tui_console.tools.call import Progress
from tui_console.tools.tool import Failure, Image, Json, Result

MAX_FLAWS = 10
ONLY_FOR_THE_USER = "The result was shown to the user, and is not meant for you."


def tool_result(sent: Any, output_schema: Json | None, flaws: Sequence[str] = ()) -> Result:
    """Read the result of a `tools/call`. `flaws` are those already found in its message."""
    fields = _as_fields(sent, "content", flaws)
    blocks = fields.each("content", required=True)
    data = fields.value("structuredContent")
    if not (fields.has("content") or fields.has("structuredContent")):  # the tool's own value, with no wrapping
        data = {key: value for key, value in fields.data.items() if key not in ("_meta", "resultType", "isError")}
        data = data or None
    result = combine(blocks)
    if data is not None:
        result = replace(result, data=data, text=result.text or json.dumps(data, ensure_ascii=False))
    if len(for_models := [block for block in blocks if _is_for_models(block)]) < len(blocks):
        result = _with_model_parts(result, combine(for_models))
    if fields.get("isError", bool):
        result = replace(result, failure=Failure(result.text or "The tool failed, and gave no reason."))
    elif output_schema is not None:
        result = _checked(result, output_schema, fields)
    return _with_flaws(result, fields)


def resource_result(sent: Any, flaws: Sequence[str] = ()) -> Result:
    fields = _as_fields(sent, "contents", flaws)
    contents = fields.each("contents", required=True)
    return _with_flaws(_join([_resource(each) for each in contents], contents), fields)


def prompt_messages(sent: Any) -> list[tuple[str, str]]:
    """List the role and the text of each message, with a mark in place of each image."""
    messages = []
    for message in _as_fields(sent, "messages").each("messages"):
        result = combine(message.each("content"))
        marks = [_mark(image.mime, image.data) for image in result.images]
        messages.append((message.get("role", str) or "user", "\n".join(filter(None, [result.text, *marks]))))
    return messages


def progress(params: Fields) -> Progress:
    """Read the params of a `notifications/progress`."""
    return Progress(_number(params.value("progress")) or 0, _number(params.value("total")), params.get("message", str))


def combine(blocks: Sequence[Fields]) -> Result:
    """Gather the text and the images of some content blocks."""
    return _join([_part(block) for block in blocks], blocks)


def _join(parts: Sequence[str | Image], blocks: Sequence[Fields]) -> Result:
    text = "\n".join(part for part in parts if isinstance(part, str))
    images = tuple(part for part in parts if isinstance(part, Image))
    return Result(text, images=images, blocks=tuple(block.data for block in blocks))


def _as_fields(sent: Any, key: str, flaws: Sequence[str] = ()) -> Fields:
    """Read a result. One that is no object is taken for the array that it should hold."""
    if isinstance(sent, dict):
        return Fields(sent, list(flaws))
    wrapped = {key: sent if isinstance(sent, list) else [] if sent is None else [sent]}
    return Fields(wrapped, [*flaws, f"the result should be an object, but is {type_name(sent)}"])


def _with_model_parts(result: Result, seen: Result) -> Result:
    """Set what a model sees. The chat adds the structured data, unless the whole text is that data."""
    if seen.text or result.has_two_parts:
        text = seen.text
    else:
        text = ONLY_FOR_THE_USER if result.data is None else json.dumps(result.data, ensure_ascii=False)
    return replace(result, model_text=text, model_images=seen.images)


def _checked(result: Result, output_schema: Json, fields: Fields) -> Result:
    has_data = result.data is not None or fields.has("structuredContent")
    verdict = (
        schema.check(result.data, output_schema) if has_data else schema.Verdict(["there is no structuredContent"])
    )
    if verdict.unchecked:
        fields.flaws.append(f"its outputSchema was not fully applied: {verdict.unchecked}")
    if not verdict.problems:
        return result
    message = f"The tool ran, but its result does not fit its outputSchema: {'; '.join(verdict.problems)}"
    model_text = None if result.model_text is None else message
    return replace(result, failure=Failure(message, result.text, kind="protocol"), model_text=model_text)


def _with_flaws(result: Result, fields: Fields) -> Result:
    return replace(result, flaws=tuple(dict.fromkeys(fields.flaws))[:MAX_FLAWS])


def _is_for_models(block: Fields) -> bool:
    audience = block.within("annotations").get("audience", list)
    return "assistant" in audience or "user" not in audience


def _part(block: Fields) -> str | Image:
    match block.get("type", str, required=True) or ("text" if block.has("text") else ""):
        case "text":
            return block.get("text", str, required=True)
        case "image":
            return _image(block.get("mimeType", str, required=True), block, "data")
        case "audio":
            return _mark(block.get("mimeType", str, required=True) or "audio", block.get("data", str, required=True))
        case "resource":
            return _resource(block.within("resource", required=True))
        case "resource_link":
            uri = block.get("uri", str, required=True)
            return f"[{block.get('name', str, required=True) or uri}]({uri}) {block.get('description', str)}".rstrip()
        case kind if kind:
            block.flag("type", f"is {kind!r}, which MCP does not know")
    return json.dumps(block.data, ensure_ascii=False)


def _resource(contents: Fields) -> str | Image:
    mime, blob = contents.get("mimeType", str), contents.get("blob", str)
    if not blob and contents.data.get("blob") != "":
        return contents.get("text", str, required=True)
    if mime.startswith("image/"):
        return _image(mime, contents, "blob")
    if mime.startswith("text/") and _is_base64(blob):
        return base64.b64decode(blob).decode(errors="replace")
    return _mark(f"{contents.get('uri', str)}, {mime or 'binary'}", blob)


def _image(mime: str, block: Fields, key: str) -> str | Image:
    data = block.get(key, str, required=True)
    if url := re.match(r"data:([^;,]*);base64,", data):
        block.flag(key, "should be plain base64, but is a data URL")
        return Image(mime or url[1], data[url.end() :])
    return Image(mime or "image/png", data) if data else _mark(mime or "image", data)


def _mark(kind: str, data: str) -> str:
    return f"[{kind}, {len(data.rstrip('=')) * 3 // 4} bytes]"


def _number(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        return float(value)
    return None


def _is_base64(text: str) -> bool:
    return len(text) % 4 == 0 and bool(re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", text))
