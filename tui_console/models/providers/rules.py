"""What providers accept, as data. Requests are adapted to it, and lint reports against it."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from tui_console.tools.tool import Tool

MAX_NAME = 64
SAFE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
"""A tool name that every provider takes; use `fullmatch`."""
SAFE_PROPERTY = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
MAX_TOOLS = 128
MAX_DESCRIPTION = 1024
ROOT_KEYWORDS = frozenset({"anyOf", "oneOf", "allOf", "enum", "const", "not"})
"""Refused at the root of a schema, which has to be a plain object."""
IMAGE_TYPES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"})
MAX_IMAGE = 5 * 1024 * 1024
"""In characters of base64."""

_BASIC = frozenset({"type", "description", "properties", "required", "items", "enum", "anyOf"})
_REPEATS = frozenset({"minLength", "maxLength", "minItems", "maxItems"})
_BEYOND_GRAMMARS = re.compile(r"\\[dDwWsSbBpP1-9]|\(\?[=!<]|[{,]\d{3,}[,}]")
"""What llama.cpp cannot turn into a grammar: classes such as \\d, references, lookarounds and long repeats."""


@dataclass(frozen=True)
class Rules:
    title: str
    tool_name: str = r"[A-Za-z0-9_-]{1,64}"
    property_name: str = r"(?s).*"
    """Like the other patterns here, these must match in full."""
    keywords: frozenset[str] | None = None
    """The schema keywords that it reads; None for all."""
    rejects: bool = True
    """A keyword that it does not take fails the request, rather than being dropped without a word."""
    formats: frozenset[str] | None = None
    """The values of `format` that it takes; None for all."""
    string_enums: bool = False
    """An `enum` may hold only strings, and no empty one."""
    typed: bool = False
    """A schema with no `type` would be taken for an object."""
    anchored_patterns: bool = False
    """A `pattern` must start with ^ and end with $."""
    max_tools: int | None = MAX_TOOLS
    max_description: int | None = None
    call_id: str = r"[!-~]{1,40}"
    answers_results: bool = False
    """A user's message may not follow a tool's result directly."""
    max_repeats: int | None = None
    """The largest length or number of items that a schema may name, in a keyword or in a pattern."""
    strict_by_default: bool = False
    """A tool that does not say `strict: false` may have all its arguments made required."""
    reasoning_field: str | None = "reasoning_content"
    """Where an assistant's message gives its reasoning back; None if it may not."""
    needs_reasoning: bool = False
    """Each of an assistant's messages has to give reasoning back, also one that had none or is another model's."""
    joins_turns: bool = False
    """An assistant's messages in a row become one turn, which keeps thinking between calls in its place."""

    def takes(self, keyword: str, value: Any) -> bool:
        """Tell whether a schema keyword with this value reaches the model."""
        if self.keywords is not None and keyword not in self.keywords:
            return False
        if keyword == "format" and self.formats is not None:
            return isinstance(value, str) and value in self.formats
        if keyword == "enum" and self.string_enums:
            return isinstance(value, list) and all(isinstance(item, str) and item for item in value)
        if keyword == "pattern" and self.anchored_patterns and not re.fullmatch(r"(?s)\^.*\$", str(value)):
            return False
        if keyword == "pattern" and self.max_repeats:
            return not _BEYOND_GRAMMARS.search(str(value))
        if keyword in _REPEATS and self.max_repeats:
            return isinstance(value, int | float) and value <= self.max_repeats
        return True


OPENAI = Rules("OpenAI", strict_by_default=True)
AZURE = Rules("Azure", max_description=MAX_DESCRIPTION, strict_by_default=True)
ANTHROPIC = Rules(
    "Anthropic",
    r"[A-Za-z0-9_-]{1,128}",
    r"[A-Za-z0-9_.-]{1,64}",
    max_tools=None,
    call_id=r"[A-Za-z0-9_-]+",
    joins_turns=True,
)
GEMINI = Rules(
    "Gemini",
    r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}",
    SAFE_PROPERTY.pattern,
    keywords=_BASIC
    | {"title", "default", "format", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"}
    | {"minProperties", "maxProperties", "example", "propertyOrdering"},
    formats=frozenset({"date-time"}),  # litellm drops the others
    string_enums=True,
    typed=True,
    max_tools=512,
    call_id=r"[!-~]+",  # litellm carries the thought signature in it
)
MISTRAL = Rules("Mistral", call_id=r"[A-Za-z0-9]{9}", answers_results=True)
BEDROCK = Rules(
    "Bedrock",
    property_name=ANTHROPIC.property_name,
    max_tools=None,
    call_id=r"[A-Za-z0-9_-]{1,64}",
    answers_results=True,
    joins_turns=True,
)
OLLAMA = Rules("Ollama", r".+", keywords=_BASIC, rejects=False)
LLAMA_CPP = Rules("llama.cpp", r".+", anchored_patterns=True, max_tools=None, max_repeats=1000)
ALL = (OPENAI, AZURE, ANTHROPIC, GEMINI, MISTRAL, BEDROCK, OLLAMA, LLAMA_CPP)

_ANY_PROVIDER = replace(AZURE, strict_by_default=False)
"""A provider with no row may pass requests on to Azure, and so gets its limits."""
_ANY_SERVER = replace(_ANY_PROVIDER, anchored_patterns=True, max_repeats=LLAMA_CPP.max_repeats)
"""An OpenAI-compatible server may be Azure or llama.cpp."""

_BY_NAME = {
    r"anthropic/|(vertex_ai|azure_ai)/.*claude": ANTHROPIC,
    r"bedrock/": BEDROCK,
    r"ollama_chat/": OLLAMA,
    r".*gemini": GEMINI,
    r"compatible/.*(mistral|codestral|devstral)": replace(_ANY_SERVER, call_id=MISTRAL.call_id, answers_results=True),
    r".*(mistral|codestral|devstral)": MISTRAL,
    r"compatible/(responses/|gpt-\d|o\d)": replace(_ANY_SERVER, strict_by_default=True),
    r"compatible/": _ANY_SERVER,
    r"openai/": OPENAI,
    r"azure/|.*/(responses/|gpt-\d)": AZURE,
    r"cerebras/": replace(_ANY_PROVIDER, reasoning_field="reasoning"),
    r"deepseek/": replace(_ANY_PROVIDER, needs_reasoning=True),
    r"groq/": replace(_ANY_PROVIDER, reasoning_field=None),
}
"""The first pattern that matches the start of "provider/model" counts."""


def rules_for(provider: str, model: str, compatible: bool) -> Rules:
    """Find a model's rules. `compatible` means an OpenAI-compatible server that the user named."""
    name = f"{'compatible' if compatible else provider}/{model}".lower()
    return next((rules for pattern, rules in _BY_NAME.items() if re.match(pattern, name)), _ANY_PROVIDER)


def estimate_tokens(content: Any) -> int:
    """Estimate what text or JSON data costs, with no tokenizer."""
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    return -(-len(text.encode(errors="replace")) * 2 // 7)


def tool_tokens(tool: Tool) -> int:
    """Estimate what offering a tool adds to every request."""
    return estimate_tokens({"name": tool.id, "description": tool.description, "parameters": tool.schema})
