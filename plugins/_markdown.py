"""Finds the prose of a document, and checks that a translation kept the structure around it."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

FRONT_MATTER = re.compile(r"(?s)(---|\+\+\+)\n[\w-]+ ?[:=].*?\n\1(\n|\Z)")
HTML_CODE = re.compile(r"(?i)\s*<(pre|script|style)\b")
URL = re.compile(r"(?a)\b(?:https?|ftp)://[\w./?#%&=+~:@!$*,;-]*[\w/=]")
HTML_ADDRESS = re.compile(r"""(?i)\b(?:href|src)\s*=\s*["']([^"']*)""")
LAST_LINE_OF_ITS_OWN = re.compile(r"(?m)^.{1,40}$|[.!?:。！？]$")
"""A line that ends early or with its sentence, unlike one that was only wrapped."""
GROWTH = 2.5
"""How many times longer or shorter a translation may be than its source."""
SLACK = 40
"""Short phrases vary more, so this many letters are allowed on top."""


def prose_spans(text: str, size: int, is_markdown: bool) -> list[tuple[int, int]]:
    """Find the prose, in parts of at most `size`. Code, front matter and the space between parts lie outside."""
    from markdown_it import MarkdownIt
    from semantic_text_splitter import MarkdownSplitter

    starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text)), len(text)]
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    kinds = ("fence", "code_block") if is_markdown else ("fence",)  # in plain text, an indent is only an indent
    code = [t for t in tokens if t.type in kinds or (t.type == "html_block" and HTML_CODE.match(t.content))]
    head = len(found[0]) if is_markdown and (found := FRONT_MATTER.match(text)) else 0
    edges = [head, *(max(starts[line], head) for token in code for line in token.map or ()), len(text)]
    splitter = MarkdownSplitter(size)
    spans = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for offset, chunk in splitter.chunk_indices(text[start:end]):
            if any(map(str.isalpha, chunk)):
                first = start + offset + len(chunk) - len(chunk.lstrip())
                spans.append((first, first + len(chunk.strip())))
    return spans


@dataclass
class _Structure:
    blocks: list[str] = field(default_factory=list)
    """The headings, paragraphs, lists, cells and so on, in order."""
    texts: list[str] = field(default_factory=list)
    literals: Counter[str] = field(default_factory=Counter)
    """The inline code, the addresses and the names of HTML tags."""


def structural_fault(source: str, translation: str) -> str | None:
    """Say what a translation lost or altered besides the words, as a clause; None if it kept it all."""
    old = _structure(source)
    new = _structure(translation)
    if old.blocks != new.blocks:
        return f"it has {_describe(new)}, where the source has {_describe(old)}"
    if lost := old.literals - new.literals:
        return f"it lost or altered {next(iter(lost))}"
    if added := new.literals - old.literals:
        return f"it added {next(iter(added))}"
    for before, after in zip(old.texts, new.texts, strict=True):
        shorter, longer = sorted((_letters(before), _letters(after)))
        if longer > shorter * GROWTH + SLACK:
            return f"a passage of {len(before)} characters became one of {len(after)}"
        if 2 * (after.count("\n") + 1) < len(LAST_LINE_OF_ITS_OWN.findall(before)):
            return "it joined lines that stand apart in the source"
    return None


def _structure(text: str) -> _Structure:
    from markdown_it import MarkdownIt

    found = _Structure(literals=Counter(URL.findall(text) + HTML_ADDRESS.findall(text)))
    found.literals.update(re.findall(r"</?[a-zA-Z][\w-]*(?=[\s/>])", text))
    environment: dict[str, dict[str, dict[str, str]]] = {"references": {}}
    for token in MarkdownIt("commonmark").enable("table").parse(text, environment):
        if token.content:
            found.texts.append(token.content)
        if token.nesting >= 0:
            found.blocks.append(token.tag if token.type == "heading_open" else token.type.removesuffix("_open"))
        for child in token.children or ():
            if child.type == "code_inline":
                found.literals[f"`{child.content}`"] += 1
            elif address := child.attrGet("href") or child.attrGet("src"):
                found.literals[str(address)] += 1
    found.literals.update(reference["href"] for reference in environment["references"].values())
    return found


def _describe(structure: _Structure) -> str:
    kinds = Counter(block for block in structure.blocks if block != "inline")
    return ", ".join(f"{number} × {kind.replace('_', ' ')}" for kind, number in kinds.items()) or "nothing"


def _letters(text: str) -> int:
    """Measure a text in a way that compares across scripts: a Chinese, Japanese or Korean character counts thrice."""
    return sum(3 if unicodedata.east_asian_width(character) == "W" else 1 for character in " ".join(text.split()))
