"""The many ways in which models write a call."""

import json
from contextlib import suppress
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tui_console.models.llm.written.finding import UNDECIDED, find_call, next_start
from tui_console.models.llm.written.prose import Prose
from tui_console.models.llm.written.reading import Written
from tui_console.models.llm.written.syntax import UnreadableCallError
from tui_console.models.protocol import Text

CALL = '{"name": "save", "arguments": {"text": "hi", "n": 2}}'
ARGUMENTS = '{"text": "hi", "n": 2}'


def is_tool(name):
    return name.lower() == "save"


def read(text):
    return find_call(text, is_tool)[1]


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"<tool_call>{CALL}</tool_call>",
        f"Sure.\n<tool_call>\n[{CALL}, {CALL.replace('hi', 'second')}]\n</tool_call>",
        f"<tool_call>[{CALL}]",
        f"<tool_call>[{CALL[:-1]}</tool_call>",
        f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>",
        f"I will call it:\n```json\n{CALL}\n```\nThere.",
        f"<tool_response>[{CALL}]</tool_response>",
        f"[TOOL_CALLS][{CALL}]",
        f"[TOOL_CALLS]save[ARGS]{ARGUMENTS}",
        f'<|python_tag|>{{"type": "function", "name": "save", "parameters": {ARGUMENTS}}}',
        f'{{"action": "save", "action_input": {ARGUMENTS}}}',
        f'{{"tool_calls": [{{"function": {{"name": "save", "arguments": {json.dumps(ARGUMENTS)}}}}}]}}',
        '{"tool": "save", "text": "hi", "n": 2}',
        "{'name': 'save', 'arguments': {'text': 'hi', 'n': 2,},}",
        '{name: save, arguments: {text: "hi", n: 2}}',
        '{"name": "save" "arguments": {"text": “hi”, "n": 2}}',
        f"<function=save>{ARGUMENTS}</function>",
        'save(text: "hi", n: 2)',
        "Fine.\n```python\nsave(text='hi', n=2)\n```",
        '[save(text="hi", n=2)]',
        f"`save({ARGUMENTS})`",
        "<tool_call>save(text=hi, n=2,)</tool_call>",
        '<tool_call>{"id": "c1", "name": "save", "arguments": {"text": "hi"}, "n": 2}</tool_call>',
        f"<tool_call>save\n<arguments>{ARGUMENTS}</arguments></tool_call>",
        f"Thought: I should save.\nAction: save\nAction Input: {ARGUMENTS}\nObservation:",
        '```tool_code\nprint(save(text="hi", n=2))\n```',
        f'{{"reasoning": "It is wanted.", "name": "save", "arguments": {ARGUMENTS}}}',
        f'{{"save": {ARGUMENTS}}}',
        '{"name": "save", "arguments": "text=hi, n=2"}',
        f"`save()` alone would do nothing, so:\n<tool_call>{CALL}</tool_call>",
    ],
)
def test_a_call_is_read_however_it_is_written(text):
    assert read(text) == Written("save", {"text": "hi", "n": 2})


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("save()", Written("save")),
        ("<tool_response>\nSaved.\n</tool_response>", Written("finish", positional=("Saved.",))),
        ('<tool_call>{"name": "save"}</tool_call>', Written("save")),
        ("save('a, b', [1, 2], on=True)", Written("save", {"on": True}, ("a, b", [1, 2]))),
        ('save(text="say \\"it\'s :)\\"", more=None)', Written("save", {"text": 'say "it\'s :)"', "more": None})),
        ("save(text='it's fine')", Written("save", {"text": "it's fine"})),
        ("save(http://x.test/a)", Written("save", positional=("http://x.test/a",))),
        ('save(text="two\nlines")', Written("save", {"text": "two\nlines"})),
        ("<tool_call><function=save><parameter=n>\n2\n</parameter></function>", Written("save", {"n": "2"})),
        ("<tool_call>save\n<arg_key>n</arg_key><arg_value>2</arg_value></tool_call>", Written("save", {"n": "2"})),
        ('<function=save><parameter name="n">2</parameter></function>', Written("save", {"n": "2"})),
        ("<tool_call>save<n>2</n></tool_call>", Written("save", {"n": "2"})),
        ('{"tool": "save", "name": "Ann"}', Written("save", {"name": "Ann"})),
        (r'save(path="C:\data\archive")', Written("save", {"path": r"C:\data\archive"})),
        (r'save(text="\d \"x\"")', Written("save", {"text": r'\d "x"'})),
        (r'{"name": "save", "arguments": {"text": "a\/b",}}', Written("save", {"text": "a/b"})),
        ('<tool_call>save{"text": "</think>\n"}</tool_call>', Written("save", {"text": "</think>\n"})),
        ('save("Note: soon")', Written("save", positional=("Note: soon",))),
        ('<tool_call>{"name": "made_up"}</tool_call>', Written("made_up")),
    ],
)
def test_arguments_keep_their_quotes_numbers_and_lists(text, call):
    assert read(text) == call


@pytest.mark.parametrize(
    "text",
    [
        'You could use save(text="hi") for that.',
        'A person: {"name": "Ann", "arguments": 3}',
        'The tool is {"name": "save", "description": "Saves.", "parameters": {}}',
        "print(1)\nif (x) { y(); ",
        "<tool_call>[]</tool_call>",
        "I can do this:\n\n`save(text)` keeps a text.",
        'save(text: str = "all") is the signature.',
        "Example:\n```python\nprint(save('hi'))\n```\nThat prints hi.",
        "Like so:\n```python\nimport notes\nsave()\n```",
        'Your file:\n```json\n{"name": "save", "version": "1.0.0"}\n```\nCall it package.json.',
        'The state {"id": 3, "action": "save"} comes last.',
        "Calls go in `<tool_call>` tags, and results come in <tool_response> tags.",
    ],
)
def test_other_code_and_json_is_no_call(text):
    assert read(text) is None


@pytest.mark.parametrize(
    "text",
    [CALL[:-12], CALL[:-2], 'save(text="h', "save(n=4", "<tool_call>", "<function=save><parameter=n>2", "save(" * 99],
)
def test_a_call_that_breaks_off_is_never_completed_by_guessing(text):
    with pytest.raises(UnreadableCallError):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "save", "arguments": {"text": "a 5" nail"}}</tool_call>',
        'save(text="fig" n=3)',
        'save(text="one" + "two")',
        "<tool_call>{'name':'save','arguments':{'text':'the dogs' bowls'}}</tool_call>",
        'save(text="fig"; more="x")',
        r'save(path="C:\data\new")',
        r'{"name": "save", "arguments": {"path": "C:\users\new"}}',
        "save(text='one (two)",
        "<function=save>",
        '<function=save>text="hi"</function>',
    ],
)
def test_a_call_whose_values_are_in_doubt_is_refused(text):
    with pytest.raises(UnreadableCallError):
        read(text)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["</tool_call>", '"}]', "'", "\\", "```"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(["a", "name", "arguments"]), values))
def test_any_arguments_survive_each_form(arguments):
    plain = json.dumps({"name": "save", "arguments": arguments}, ensure_ascii=False)
    python = ", ".join(f"{key}={value!r}" for key, value in arguments.items())
    for text in (plain, f"<tool_call>[{plain}]</tool_call>", f"```json\n{plain}\n```", f"save({python})"):
        assert read(text) == Written("save", arguments)


scraps = st.sampled_from([*"{}[]()\"'`<>,:= \n", "```", "save", "name", "word", "<tool_call>", "</tool_call>", CALL])


@given(st.lists(scraps).map("".join), st.integers(1, 9))
def test_streaming_shows_exactly_the_text_before_a_call(text, size):
    shown = []
    prose = Prose(lambda delta: shown.append(delta.text), partial(next_start, is_tool), UNDECIDED)
    for start in range(0, len(text), size):
        prose.feed(Text(text[start : start + size]))
    with suppress(UnreadableCallError):
        end, _ = find_call(text, is_tool)
        prose.show_up_to(text, end)
        assert "".join(shown) == text[:end].strip()
