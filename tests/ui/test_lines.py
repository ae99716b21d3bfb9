import re

from hypothesis import given, settings
from hypothesis import strategies as st
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from tui_console.base import paths
from tui_console.ui.lines.blocks import CHUNK, paragraphs, restyle
from tui_console.ui.lines.copying import selected_text
from tui_console.ui.lines.markdown import PIECE, MarkdownBlock, split
from tui_console.ui.look import Look

LOOK = Look(paths.bundled("themes") / "dark.toml", {})
SHAPES = {
    "paragraph": lambda words: " ".join(words),
    "lines": lambda words: "\n".join(words),
    "list": lambda words: "\n".join(f"- {word}" for word in words),
    "code": lambda words: "```\n" + "\n".join(f"# {word} *x*\n" for word in words) + "```",
    "table": lambda words: "| h |\n|---|\n" + "\n".join(f"| {word} |" for word in words),
}


def drawn(blocks):
    return "\n".join(strip.text.rstrip() for block in blocks for strip in block.draw(60, LOOK))


@given(
    st.lists(st.tuples(st.sampled_from(list(SHAPES)), st.integers(1, 450)), min_size=1, max_size=3),
    st.integers(200, 900),
)
@settings(max_examples=20)
def test_an_answer_drawn_in_pieces_as_it_streams_loses_and_repeats_nothing(parts, step):
    text = "\n\n".join(SHAPES[shape]([f"w{p}x{n}" for n in range(size)]) for p, (shape, size) in enumerate(parts))
    pieces = [MarkdownBlock("")]
    for start in range(0, len(text), step):
        pieces[-1:] = split(pieces[-1].text + text[start : start + step], pieces[-1].gap)
    shown = drawn(pieces)
    assert re.findall(r"w\d+x\d+", shown) == re.findall(r"w\d+x\d+", text)
    assert shown.count("*x*") == text.count("*x*") and "```" not in shown and "|" not in shown
    assert max(len(piece.text) for piece in pieces) < 2 * PIECE


def test_a_long_numbered_list_keeps_counting():
    shown = drawn(split("\n".join(f"{n}. item" for n in range(1, 400))))
    assert re.findall(r"\d+", shown) == [str(n) for n in range(1, 400)]


def test_html_and_link_definitions_stay_on_the_screen():
    assert drawn(split("List<String>\n\n<div>\n\n[1]: note")) == "List<String>\n\n<div>\n\n[1]: note"


@given(st.lists(st.integers(0, 2 * CHUNK), max_size=6))
def test_long_text_is_cut_into_small_blocks_without_loss(lengths):
    text = "\n".join("x" * length for length in lengths)
    parts = [block.text for block in paragraphs(text)]
    assert max(map(len, parts)) <= CHUNK and "".join(parts).count("x") == sum(lengths)


@given(st.text("a天 "), st.integers(0, 9), st.integers(0, 9))
def test_a_selection_may_reach_past_the_end_of_a_line(text, start, length):
    assert restyle(Strip([Segment(text)]), start, start + length, Style(bold=True)).text == text


@given(st.lists(st.text("ab 天", max_size=40), max_size=4).map(lambda lines: "\n".join(["x", *lines, "y"])))
def test_selected_code_is_copied_as_it_was_written(code):
    lines = MarkdownBlock(f"```\n{code}\n```").draw(12, LOOK)
    assert selected_text((line, (0, -1)) for line in lines) == code


def test_an_image_stays_in_its_place_with_its_address():
    [line] = MarkdownBlock("See ![a cat](http://x.test/c.png) here").draw(60, LOOK)
    assert line.text.rstrip() == "See !a cat (http://x.test/c.png) here"


def test_a_table_with_too_many_columns_for_the_pane_is_drawn_as_records():
    def table(columns):
        rows = [[f"{word}{n}" for n in range(columns)] for word in ("heading", "first", "second")]
        return "\n".join("|".join(["", *row, ""]) for row in [rows[0], ["-"] * columns, *rows[1:]])

    assert "heading0  heading1" in drawn(split(table(3)))
    lines = [line.split() for line in drawn(split(table(9))).splitlines() if line]
    assert lines == [[f"heading{n}", f"{word}{n}"] for word in ("first", "second") for n in range(9)]
