"""Reasoning that a server leaves in the text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tui_console.models.llm.reasoning import HEADERS, ROLE, TAGS, ReasoningSplitter, split
from tui_console.models.protocol import Reasoning, Text


@pytest.mark.parametrize(
    "written",
    [
        "<think>Hm.</think>\n\nYes.",
        "Hm.</think>\n\nYes.",
        "[THINK]Hm.[/THINK]Yes.",
        "◁think▷Hm.◁/think▷Yes.",
        "<|channel>thoughtHm.<channel|>Yes.",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>",
        "Hm.assistantfinalYes.",
        "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Yes.<|END_RESPONSE|>",
    ],
)
def test_each_models_reasoning_is_taken_out(written):
    assert split(written)[:2] == ("Hm.", "Yes.")


@pytest.mark.parametrize(
    "written",
    [
        "It ends with `</think>`.",
        'It ends with "</think>".',
        "So:\n```\nHm.\n</think>\n```",
        "It writes <think>, thinks, and writes </think>.",
        "<tool_call><function=save><parameter=text>\n</think>\n</parameter></function></tool_call>",
    ],
)
def test_a_closing_tag_that_is_only_shown_stays_in_the_answer(written):
    assert split(written)[:2] == ("", written)


def stream(pieces, starts_in_thought=False):
    deltas = []
    splitter = ReasoningSplitter(deltas.append, starts_in_thought)
    for piece in pieces:
        splitter.add_text(piece)
    return splitter.end(is_cut_off=False), deltas


def test_once_a_model_is_known_to_start_in_thought_its_reasoning_never_shows_as_text():
    first, _ = stream(["Hm, so", ".</th", "ink>", "Yes."])
    _, deltas = stream(["Hm, so", ".</th", "ink>", "Yes."], first.starts_in_thought)
    assert deltas == [Reasoning("Hm, so."), Text("Yes.")]


scraps = st.sampled_from([*TAGS, *TAGS.values(), *HEADERS, ROLE, "word", " ", "\n", "`", "<"])


@given(st.lists(scraps).map("".join), st.integers(1, 9), st.booleans())
def test_what_has_streamed_adds_up_to_the_two_parts(written, size, starts_in_thought):
    parts, deltas = stream([written[start : start + size] for start in range(0, len(written), size)], starts_in_thought)
    shown = {Reasoning: "", Text: ""}
    for delta in deltas:
        shown[type(delta)] = delta.text if delta.replaces else shown[type(delta)] + delta.text
    assert (shown[Reasoning], shown[Text]) == parts[:2] == split(written)[:2]
