"""Calls that arrive as text, though native calling is on."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tui_console.models.llm.written.dialects import DIALECTS
from tui_console.models.llm.written.reading import Written
from tui_console.models.llm.written.stray import find_calls

ARGUMENTS = '{"text": "hi, you", "n": 2}'
CALL = f'{{"name": "save", "arguments": {ARGUMENTS}}}'
DSML = (
    '<｜DSML｜invoke name="save">\n<｜DSML｜parameter name="text" string="true">hi, you</｜DSML｜parameter>\n'
    '<｜DSML｜parameter name="n" string="false">2</｜DSML｜parameter>\n</｜DSML｜invoke>\n'
)
FORMS = [  # what opens the calls, one call, what stands between two, and what closes them
    ("", f"<tool_call>\n{CALL}\n</tool_call>", "\n", ""),
    ("", f"<function=save>{ARGUMENTS}</function>", "", ""),
    ("", f"[TOOL_CALLS]save[CALL_ID]a1b2c3d4e[ARGS]{ARGUMENTS}", "", ""),
    ("[TOOL_CALLS][", CALL, ", ", "]"),
    ("<｜DSML｜function_calls>\n", DSML, "", "</｜DSML｜function_calls>"),
    ("<｜｜DSML｜｜ calls>\n", DSML.replace("｜DSML｜", "｜｜DSML｜｜ "), "", "</｜｜DSML｜｜ calls>"),
    ("<｜tool▁calls▁begin｜>", f"<｜tool▁call▁begin｜>save<｜tool▁sep｜>{ARGUMENTS}<｜tool▁call▁end｜>", "", ""),
    ("", f"<｜tool▁call▁begin｜>function<｜tool▁sep｜>save\n```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜>", "\n", ""),
    (
        "<|tool_calls_section_begin|>",
        f"<|tool_call_begin|>save:0<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|>",
        "",
        "<|tool_calls_section_end|>",
    ),
    ("", f"<|start|>assistant<|channel|>commentary to=save <|constrain|>json<|message|>{ARGUMENTS}<|call|>", "", ""),
    ("", f"<|start|>assistant to=save<|channel|>commentary json<|message|>{ARGUMENTS}<|call|>", "", ""),
    ("", f"assistantcommentary to=save json{ARGUMENTS}", "", ""),
    ("", '<|tool_call>call:save{text:<|"|>hi, you<|"|>,n:2}<tool_call|>', "", "<|tool_response>"),
    ("", "<start_function_call>call:save{text:<escape>hi, you<escape>,n:2}<end_function_call>", "", ""),
    ("<|python_tag|>", CALL.replace("arguments", "parameters"), "; ", "<|eom_id|>"),
    ("<|tool_call_start|>[", 'save(text="hi, you", n=2)', ", ", "]<|tool_call_end|>"),
    ("<function_calls>", 'save(text="hi, you", n=2)', "\n", "</function_calls>"),
    ("<TOOLCALL>[", CALL, ", ", "]</TOOLCALL>"),
    ("functools[", CALL, ", ", "]"),
    (
        "<|START_ACTION|>[",
        f'{{"tool_call_id": "0", "tool_name": "save", "parameters": {ARGUMENTS}}}',
        ",\n",
        "]<|END_ACTION|>",
    ),
]
SAVE = Written("save", json.loads(ARGUMENTS))


@pytest.mark.parametrize(("opening", "call", "between", "closing"), FORMS)
def test_each_models_form_is_read_once_and_twice(opening, call, between, closing):
    for count in (1, 2):
        found = find_calls(f"Let me see.\n{opening}{between.join([call] * count)}{closing}")
        assert (found.start, found.calls) == (len("Let me see.\n"), [SAVE] * count)


def test_every_dialect_has_a_form_here():
    assert {find_calls(opening + call + closing).dialect for opening, call, _, closing in FORMS} == set(DIALECTS)


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>\n<function=save>\n<parameter=n>\n2\n</parameter>\n</function>\n</tool_call>",
        "<tool_call>save<arg_key>n</arg_key><arg_value>2</arg_value></tool_call>",
        '<minimax:tool_call>\n<invoke name="save">\n<parameter name="n">2</parameter>\n</invoke>\n</minimax:tool_call>',
        '{"name": "save", "parameters": {"n": "2"}}',
        '[save(n="2")]',
    ],
)
def test_calls_in_xml_and_bare_calls_are_read(text):
    assert find_calls(text).calls == [Written("save", {"n": "2"})]


@pytest.mark.parametrize(
    "frame",
    ["```xml\n{}\n```", "~~~\n{}", "Like so: ```\n{}\n```", "Write `{}`.", "> {}", 'It said "{}"', "So:\n\n    {}"],
)
@pytest.mark.parametrize("call", [f"<tool_call>{CALL}</tool_call>", f"[TOOL_CALLS]save[ARGS]{ARGUMENTS}", CALL])
def test_a_call_in_code_or_a_quotation_is_only_shown(frame, call):
    assert find_calls(frame.format(call)) is None


@pytest.mark.parametrize(
    "text",
    [
        f"You could write <tool_call>{CALL}</tool_call> to do it.",
        f"{CALL}\nThat is how it looks.",
        '{"name": "save", "version": 1}',
        '{"name": "save", "description": "Saves.", "parameters": {}}',
        f"<tool_call>{CALL[:-12]}",
        "[save(1)](https://example.test)",
    ],
)
def test_a_mention_data_or_half_a_call_is_no_call(text):
    assert find_calls(text) is None


@given(st.lists(st.sampled_from([*(form[1] for form in FORMS), "\n", "```", '"', "word"])).map("".join))
def test_markup_inside_an_argument_is_a_value_and_no_second_call(value):
    call = json.dumps({"name": "write", "arguments": {"text": value}}, ensure_ascii=False)
    assert find_calls(f"<tool_call>{call}</tool_call>").calls == [Written("write", {"text": value})]
