from datetime import date, datetime, timedelta
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from benchmarks.sentence_sets import load
from tui_console.models.builtin.quantities import find_moments, find_numbers
from tui_console.models.builtin.sentence import Sentence
from tui_console.ranking.words import Lexicon
from tui_console.tools.tool import Tool

TOOLS = """
    @ test
    echo(message) Echoes back the input
    get-sum(a:number, b:number) Returns the sum of two numbers
    startTimer(seconds:int, label?) Start a timer.
    list_files(folder, hidden?:bool, order?:asc|desc) List a folder's files.
    copy_file(source, destination) Copy a file.
    tag_photo(photo_id:int, tags:list) Tag a photo.
    book_table(date:date, time "As HH:MM.") Book a table.
"""


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ("invoked echo with 'aaaaa'", "echo", {"message": "aaaaa"}),
        ("echo “don't copy the file, please”", "echo", {"message": "don't copy the file, please"}),
        ("ehco 'it's [b]here'", "echo", {"message": "it's [b]here"}),
        ('echo ""', "echo", {"message": ""}),
        ("get-sum b=2 a=1", "get-sum", {"a": 1, "b": 2}),
        ("add two hundred and five to -1.5", "get-sum", {"a": 205, "b": -1.5}),
        ("start a timer for 1 hour 30 minutes", "startTimer", {"seconds": 5400}),
        ("start a 5-minute timer called tea", "startTimer", {"seconds": 300, "label": "tea"}),
        ("list files in ~/src, descending", "list_files", {"folder": "~/src", "order": "desc"}),
        ("list the files in /tmp with hidden ones", "list_files", {"folder": "/tmp", "hidden": True}),
        ("list the files in /tmp but not hidden ones", "list_files", {"folder": "/tmp", "hidden": False}),
        (r"copy to b.txt from C:\docs\a.txt.", "copy_file", {"source": r"C:\docs\a.txt", "destination": "b.txt"}),
        ("tag photo 3 with sea, old town and sun", "tag_photo", {"photo_id": 3, "tags": ["sea", "old town", "sun"]}),
        ("book a table at 7:30pm on 3rd of May 2031", "book_table", {"date": "2031-05-03", "time": "19:30"}),
    ],
)
async def test_arguments_come_from_the_schema(chat_with, text, name, arguments):
    assert await chat_with(TOOLS).say(text) == (name, arguments)


async def test_a_late_optional_parameter_takes_text_where_it_is_named(chat_with):
    flags = ", ".join(f"flag{number}?:bool" for number in range(12))
    chat = chat_with(f"@ shop\nfind_products({flags}, brand?) Find products.")
    assert await chat.say("find products with brand Acme") == ("find_products", {"brand": "Acme"})


async def test_nested_models_and_unions_are_filled(chat_with):
    class Guest(BaseModel):
        name: str
        age: int | None = None

    class Invite(BaseModel):
        guests: list[Guest]
        meal: Literal["fish", "vegan"] | None = None

    chat = chat_with([Tool("party", "invite_guest", "Invite a guest.", Invite.model_json_schema())])

    assert await chat.say("invite a guest named Ada, age 36, vegan meal") == (
        "invite_guest",
        {"guests": [{"name": "Ada", "age": 36}], "meal": "vegan"},
    )


@pytest.mark.parametrize(
    "field",
    [
        True,
        {"$ref": "#"},
        {"type": ["array", "null"]},
        {"type": "array", "items": [{"type": "string"}]},
        {"enum": [None, 1, [2], {"a": 3}, ""]},
        {"type": "string", "pattern": "(", "examples": 3, "description": 4},
        {"type": "integer", "minimum": "low"},
        {"type": "object", "properties": {"": {}}, "required": 5},
    ],
)
async def test_an_odd_schema_does_not_keep_other_tools_from_working(chat_with, field):
    odd = Tool("odd", "echo_twice", "", {"properties": {"x": field}, "required": ["x"]}, ("", "echo 1 twice"))
    chat = chat_with(TOOLS)
    chat.tools.append(odd)
    assert await chat.say("echo 'one'") == ("echo", {"message": "one"})


@pytest.mark.parametrize(
    ("text", "days"),
    [("tomorrow", 1), ("next Friday", 2), ("last monday", -2), ("on Wednesday", 7), ("in two weeks", 14)],
)
def test_days_count_from_today(text, days):
    sentence = Sentence.parse(f"do it {text}", Lexicon([]))
    [moment] = find_moments(sentence, find_numbers(sentence), datetime(2031, 1, 1, 12))
    assert moment.day == date(2031, 1, 1) + timedelta(days)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("twenty-one", [21]),
        ("one million two hundred thousand and five", [1_200_005]),
        ("a hundred and ten", [110]),
        ("two three", [2, 3]),
        ("twenty and five", [20, 5]),
        ("zero", [0]),
    ],
)
def test_numbers_are_read_from_words(text, values):
    assert [number.value for number in find_numbers(Sentence.parse(f"take {text}", Lexicon([])))] == values


PIECES = 'add set the to from not it , : = and \' " 5 -0.5 #7 1e999 99:99 31/31/2031 in days minus a.txt {" [1 ß 天'
WORDS = [*PIECES.split(), "9" * 400, "task", "event", "timer", "tomorrow", "high", "called", "one", "hundred", "\n"]


@given(st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join) | st.text(max_size=30))
async def test_any_text_gets_an_answer_or_a_call_with_its_required_arguments(chat_with, text):
    chat = chat_with(load("office")[0])
    for said in (text, "add an event", text):
        if call := await chat.say(said):
            [tool] = [tool for tool in chat.tools if tool.name == call[0]]
            assert set(tool.schema["required"]) <= call[1].keys() <= tool.schema["properties"].keys()
        assert chat.answer
