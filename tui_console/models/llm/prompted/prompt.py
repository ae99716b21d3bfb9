"""The system message that teaches a model to call tools. It never varies, so that the server can cache it."""

import json

from tui_console.models.request.offer import Offer
from tui_console.tools.tool import Tool

FORMAT = '<tool_call>[{"name": "tool_name", "arguments": {"argument": "value"}}]</tool_call>'

INSTRUCTIONS = """\
You have access to these tools:
<tools>
{tools}
</tools>

When the user asks for something that a tool does, call it. Reply with only the call, in this format:
{format}
Make one call at a time. Its result comes back in <tool_response>.
When the task is done, answer in plain text. Do the same, with no call, when no tool fits or the \
user asks you not to act."""

REMINDER = """\
The request was: {request:.500}
Call another tool only for a step that is still missing. Otherwise say that it is done."""
"""Follows the latest result. Without it, a small model takes the first result for the end of the task."""

REPEATED = """\
You already made this call. Its result was: {result:.500}
Now answer the user in plain text, unless another call is needed."""


def describe(tool: Tool, offer: Offer) -> str:
    """Describe a tool more briefly than its schema does, since a local model reads slowly and has a small window."""
    definition = offer.definition(tool)
    schema = definition["parameters"]
    fields = {
        name: field if name in schema.get("required", ()) or "default" in field else field | {"optional": True}
        for name, field in schema["properties"].items()
    }
    description = f"{definition['description']} {schema.get('description', '')}".strip()
    return json.dumps(definition | {"description": description, "parameters": fields}, ensure_ascii=False)


def system_message(system: str, descriptions: list[str]) -> str:
    instructions = INSTRUCTIONS.format(tools="\n".join(descriptions), format=FORMAT)
    return f"{system}\n\n{instructions}".strip()
