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

    def takes(self, keyword: str, value: Any) -> bool:
        """Whether a schema keyword with this value reaches the model."""
        if self.keywords is not None and keyword not in self.keywords:
            return False
        if keyword == "format" and self.formats is not None:
            return isinstance(value, str) and value in self.formats
        if keyword == "enum" and self.string_enums:
            return isinstance(value, list) and all(isinstance(item, str) and item for item in value)
        if keyword == "pattern" and self.anchored_patterns:
            return isinstance(value, str) and value.startswith("^") and value.endswith("$")
        return True


OPENAI = Rules("OpenAI")
AZURE = Rules("Azure", max_description=MAX_DESCRIPTION)
ANTHROPIC = Rules(
    "Anthropic",
    r"[A-Za-z0-9_-]{1,128}",
    r"[A-Za-z0-9_.-]{1,64}",
    max_tools=None,
    call_id=r"[A-Za-z0-9_-]+",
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
)
OLLAMA = Rules("Ollama", r".+", keywords=_BASIC, rejects=False)
LLAMA_CPP = Rules("llama.cpp", r".+", anchored_patterns=True, max_tools=None)
ALL = (OPENAI, AZURE, ANTHROPIC, GEMINI, MISTRAL, BEDROCK, OLLAMA, LLAMA_CPP)
_ANY_SERVER = replace(AZURE, anchored_patterns=True)

_BY_PROVIDER = {"anthropic": ANTHROPIC, "gemini": GEMINI, "bedrock": BEDROCK, "ollama_chat": OLLAMA}
_BY_MODEL = {"gemini": GEMINI, "mistral": MISTRAL, "codestral": MISTRAL}


def rules_for(provider: str, model: str, compatible: bool) -> Rules:
    """`compatible` is an OpenAI-compatible server that the user named, which may be llama.cpp or Azure.

    A provider that is not listed may pass requests on to Azure, and so gets its limits.
    """
    if provider in _BY_PROVIDER:
        return _BY_PROVIDER[provider]
    by_model = (rules for word, rules in _BY_MODEL.items() if word in f"{provider}/{model}".lower())
    return next(by_model, _ANY_SERVER if compatible else OPENAI if provider == "openai" else AZURE)


def estimate_tokens(content: Any) -> int:
    """Roughly what text or JSON data costs, with no tokenizer."""
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    return -(-len(text.encode(errors="replace")) * 2 // 7)


def tool_tokens(tool: Tool) -> int:
    """Roughly what offering a tool adds to every request."""
    return estimate_tokens({"name": tool.id, "description": tool.description, "parameters": tool.schema})
