"""MCP content as our own results."""

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import replace

from mcp import types

from tui_console.tools.schema import problems
from tui_console.tools.tool import Failure, Image, Json, Result

Block = types.ContentBlock | types.SamplingMessageContentBlock | types.TextResourceContents | types.BlobResourceContents


def tool_result(answer: types.CallToolResult, output_schema: Json | None) -> Result:
    result = replace(combine(answer.content), data=answer.structured_content)
    if result.data is not None and not result.text:
        result = replace(result, text=json.dumps(result.data, ensure_ascii=False))
    if answer.is_error:
        return replace(result, failure=Failure(result.text or "The tool failed, and gave no reason."))
    if output_schema is not None:
        has_data = "structured_content" in answer.model_fields_set
        if found := problems(result.data, output_schema) if has_data else ["there is no structuredContent"]:
            message = f"The tool ran, but its result does not fit its outputSchema: {'; '.join(found)}"
            return replace(result, failure=Failure(message, result.text))
    return result


def combine(blocks: Sequence[Block]) -> Result:
    parts = [_part(block) for block in blocks]
    text = "\n".join(part for part in parts if isinstance(part, str))
    return Result(text, images=tuple(part for part in parts if isinstance(part, Image)))


def message_text(content: Block | Sequence[Block]) -> str:
    """The content of a prompt's or a sampling request's message, with a mark in place of each image."""
    parts = map(_part, content if isinstance(content, Sequence) else [content])
    return "\n".join(part if isinstance(part, str) else _mark(part.mime, part.data) for part in parts)


def _part(block: Block) -> str | Image:
    match block:
        case types.TextContent() | types.TextResourceContents():
            return block.text
        case types.ImageContent():
            return Image(block.mime_type, block.data)
        case types.AudioContent():
            return _mark(block.mime_type, block.data)
        case types.EmbeddedResource():
            return _part(block.resource)
        case types.BlobResourceContents(mime_type=str() as mime) if mime.startswith("image/"):
            return Image(mime, block.blob)
        case types.BlobResourceContents(mime_type=str() as mime) if mime.startswith("text/") and _is_base64(block.blob):
            return base64.b64decode(block.blob).decode(errors="replace")
        case types.BlobResourceContents():
            return _mark(f"{block.uri}, {block.mime_type or 'binary'}", block.blob)
        case types.ResourceLink():
            return f"[{block.name}]({block.uri}) {block.description or ''}".rstrip()
    return block.model_dump_json(by_alias=True, exclude_none=True)


def _mark(kind: str, data: str) -> str:
    return f"[{kind}, {len(data.rstrip('=')) * 3 // 4} bytes]"


def _is_base64(text: str) -> bool:
    return len(text) % 4 == 0 and bool(re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", text))
