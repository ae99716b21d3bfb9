"""The markup in which each family of models writes a call. A server that does not parse it passes it on as text."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

NAME = r"[^\W\d][\w.-]{0,200}"


@dataclass(frozen=True)
class Dialect:
    title: str
    start: str
    """A pattern for how its calls begin."""
    rewrites: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = ()
    """Patterns and their replacements, which lead to a form that reading.py knows."""

    def translate(self, text: str) -> str:
        for pattern, replacement in self.rewrites:
            text = re.sub(pattern, replacement, text)
        return text


def _gemma_as_json(found: re.Match[str]) -> str:
    return json.dumps(found["string"] if found["key"] is None else found["key"].strip())


_BARS = r"[｜|‖]{1,2}"
DIALECTS = (
    Dialect(
        "Gemma's",
        r"<\|tool_call>|<start_function_call>",
        (
            (r"(?<=call>)call:", ""),
            (r"<tool_call\|>|<end_function_call>", "</tool_call>"),
            (r'(?s)(<\|"\|>|<escape>)(?P<string>.*?)\1|(?<=[{,])(?P<key>\s*[\w$.-]+)(?=:)', _gemma_as_json),
        ),
    ),
    Dialect("Mistral's", r"\[TOOL_CALLS\]", ((r"\[TOOL_CALLS\]", "<tool_call>"), (r"\[CALL_ID\]\w+|\[ARGS\]", ""))),
    Dialect("DeepSeek's DSML", rf"<{_BARS}DSML{_BARS}", ((rf"(</?){_BARS}DSML{_BARS} ?", r"\1"),)),
    Dialect(
        "DeepSeek's",
        rf"<{_BARS}tool▁calls?▁begin{_BARS}>",
        ((rf"(?:(?<=>)function)?<{_BARS}tool▁sep{_BARS}>", ""),),
    ),
    Dialect(
        "Kimi's",
        r"<\|tool_call(?:s_section)?_begin\|>",
        ((r"(?::\d+)?\s*<\|tool_call_argument_begin\|>", ""),),
    ),
    Dialect(
        "gpt-oss's",
        r"(?:<\|end\|>)?(?:(?:<\|start\|>)?assistant)?(?:<\|channel\|>\w{1,12}|commentary|(?<=assistant)) to=",
        (
            (
                rf"(?:assistant)?(?:\w{{0,12}}|<\|channel\|>\w+) to=({NAME})(?:\s|json|code|commentary|<\|\w+\|>)*",
                r"<tool_call>\1",
            ),
        ),
    ),
    Dialect("the <function=…>", r"<function=|<invoke name="),
    Dialect(  # Qwen, GLM, Granite, MiniMax, Seed, Nemotron, Olmo, LFM and others
        "the <tool_call>",
        r"(?i:<\|?(?:\w{1,12}[:_])?(?:tool_?calls?|function_calls?|tool_use)(?:_start)?\|?>)",
    ),
    Dialect("a special token's", r"<\|(?:python_tag|START_ACTION|tools_prefix|action_start)\|>"),  # Llama, Command
    Dialect("Phi's", r"functools(?=\[\{)", ((r"\Afunctools", "<tool_call>"),)),
)
MARKUP = "|".join(dialect.start for dialect in DIALECTS)

BARE = Dialect("Llama's bare", rf"\A\s*(?:(?:\[\s*)?\{{\s*\"(?:name|type)\"|\[{NAME}\()", ((r"\A", "<tool_call>"),))
"""An answer that is nothing but calls, as JSON or as a Python list."""


def dialect_at(text: str) -> Dialect:
    """Find the dialect of a text that starts with a call."""
    return next(dialect for dialect in (*DIALECTS, BARE) if re.match(dialect.start, text))
