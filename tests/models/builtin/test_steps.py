import pytest

from tests.models.builtin.test_dialogue import chat  # noqa: F401

# ruff: noqa: F811
OSLO, DELETE = ("get_weather", {"city": "Oslo"}), ("delete_file", {"path": "a.txt"})


@pytest.mark.parametrize("joint", [" and then ", ", then ", "; ", " and ", ". Also, "])
async def test_two_requests_are_met_in_order(chat, joint):
    assert await chat.steps(f"get the weather in Oslo{joint}delete the file a.txt") == [OSLO, DELETE]
    assert chat.answer == "done\n\ndone"


async def test_a_step_can_use_the_one_before(chat):
    assert await chat.steps("weather in Oslo, then save it to a.txt and then delete that file", result="Rain") == [
        OSLO,
        ("write_file", {"path": "a.txt", "text": "Rain"}),
        DELETE,
    ]
    assert await chat.steps("weather in Rome and then in Oslo") == [("get_weather", {"city": "Rome"}), OSLO]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("delete the file a.txt and b.txt please", ["a.txt", "b.txt"]),
        ("delete a.txt, b.txt, and c.txt", ["a.txt", "b.txt", "c.txt"]),
        ("what's the weather in Oslo and New York?", ["Oslo", "New York"]),
        ("weather in Oslo and San Diego", ["Oslo", "San Diego"]),
        ("weather in Cape Town", ["Cape Town"]),
        ("weather in Oslo and Rome, then delete a.txt", ["Oslo", "Rome", "a.txt"]),
    ],
)
async def test_a_parameter_that_takes_one_value_gets_each_in_turn(chat, text, values):
    assert [value for _, arguments in await chat.steps(text) for value in arguments.values()] == values


async def test_a_failure_ends_the_steps(chat):
    assert await chat.steps("weather in Oslo and then delete a.txt", result="Down.", failed=True) == [OSLO]
    assert chat.answer.endswith("left out the rest: and then delete a.txt")


async def test_a_step_that_fits_no_tool_is_told(chat):
    assert await chat.steps("weather in Oslo and then sing a song") == [OSLO]
    assert "No tool fits" in chat.answer


async def test_the_steps_go_on_after_an_answer_but_not_after_a_new_request(chat):
    assert await chat.steps("delete a file and then get the weather in Oslo") == []
    assert await chat.steps("a.txt") == [DELETE, OSLO]
    await chat.steps("delete a file and then get the weather in Rome")
    assert await chat.steps("what's the weather in Oslo?") == [OSLO]


@pytest.mark.parametrize(
    ("text", "tools"),
    [
        ('add a task "pack and then delete a.txt"', ["add_task"]),
        ("add a task saying pack and then delete the file a.txt", ["add_task"]),
        ("add a task to buy milk and eggs", ["add_task"]),
        ("add a task to wash the car and then polish the wheels", ["add_task"]),
        ("weather in Oslo and then don't delete a.txt", ["get_weather"]),
        ("don't delete a.txt and then delete b.txt", []),
        ("delete all files except a.txt and b.txt", []),
        ("delete every file but a.txt", []),
        ("should I delete a.txt and then delete b.txt?", []),
    ],
)
async def test_what_is_no_second_request_makes_no_second_call(chat, text, tools):
    assert [tool for tool, _ in await chat.steps(text)] == tools


async def test_more_values_for_the_same_call_are_no_step(chat_with):
    chat = chat_with("@ mail\nsend_email(to, subject?, body?) Send an email.")
    assert await chat.steps('email a@b.org with subject "Hi" and body "Soon"') == [
        ("send_email", {"to": "a@b.org", "subject": "Hi", "body": "Soon"})
    ]


@pytest.mark.parametrize("text", ["add 1 and 2 and 3", "add 1, 2 and 3", "what is the sum of 1, 2, and 3?"])
async def test_no_number_of_a_list_is_dropped_in_silence(chat_with, text):
    chat = chat_with("@ maths\nadd(a:int, b:int) The sum of two numbers.")
    assert await chat.steps(text) == []
    assert "no parameter left" in chat.answer
    assert await chat.steps("add 1 and 2") == [("add", {"a": 1, "b": 2})]
