from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tui_console.models.builtin import answers
from tui_console.tools.messages import Message

TOOLS = """
    @ jobs
    find_job(name) Find a running job.
    kill_job(name?, pid?:int) Kill a job.
    @ todo
    add_task(title) Add a task.
    complete_task(task_id:int) Mark a task as done.
    @ weather
    get_weather(city) The weather in a city.
    @ files
    write_file(path, text) Save text to a file.
    delete_file(path) Delete a file.
    @ hotel
    book_room(arrival:date, departure?:date) Book a room.
    @ shop
    ship_order(order_id:int, carrier:dhl|ups) Ship an order.
"""


@pytest.fixture
def chat(chat_with):
    return chat_with(TOOLS)


async def test_it_is_the_thing_of_the_last_call(chat):
    await chat.say("find the job backup")
    assert await chat.say("kill it") == ("kill_job", {"name": "backup"})


async def test_it_can_be_the_id_that_a_result_gave(chat):
    await chat.say("add a task to buy milk", result='{"id": 17}')
    assert await chat.say("mark it as done") == ("complete_task", {"task_id": 17})


async def test_it_can_be_the_last_result(chat):
    await chat.say("weather in Oslo", result="Rain, 7 °C")
    assert await chat.say("save it to oslo.txt") == ("write_file", {"path": "oslo.txt", "text": "Rain, 7 °C"})
    assert await chat.say("now delete that file") == ("delete_file", {"path": "oslo.txt"})


async def test_it_is_never_a_thing_of_another_kind(chat):
    await chat.say("weather in Oslo")
    assert await chat.say("kill it") is None
    assert "`jobs.kill_job` needs `name`" in chat.answer
    assert await chat.say("backup") == ("kill_job", {"name": "backup"})


async def test_a_call_is_repeated_as_it_was_or_with_another_value(chat):
    await chat.say("weather in Oslo")
    assert await chat.say("and in Bergen?") == ("get_weather", {"city": "Bergen"})
    assert await chat.say("what about New York") == ("get_weather", {"city": "New York"})
    assert await chat.say("again") == ("get_weather", {"city": "New York"})
    assert await chat.say("and how are you?") is None


async def test_missing_values_are_asked_for_one_by_one(chat):
    assert await chat.say("ship the order") is None
    assert "needs `order_id`" in chat.answer
    assert await chat.say("forty two") is None
    assert "`dhl`, `ups`" in chat.answer
    assert await chat.say("UPS please") == ("ship_order", {"order_id": 42, "carrier": "ups"})


@pytest.mark.parametrize("reply", ["2", "the second one", "April", "3rd of April 2031", "2031-04-03"])
async def test_it_asks_which_day_an_ambiguous_date_is(chat, reply):
    assert await chat.say("book a room for 3/4/2031") is None
    assert "1. 4 March 2031\n2. 3 April 2031" in chat.answer
    assert await chat.say(reply) == ("book_room", {"arrival": "2031-04-03"})


async def test_an_ambiguous_date_is_asked_about_in_an_answer_and_in_a_follow_up(chat):
    await chat.say("book a room")
    assert await chat.say("3/4/2031") is None
    assert await chat.say("1") == ("book_room", {"arrival": "2031-03-04"})
    assert await chat.say("and on 5/6/2031?") is None
    assert await chat.say("June") == ("book_room", {"arrival": "2031-06-05"})


async def test_a_date_with_one_reading_or_within_text_needs_no_question(chat):
    assert await chat.say("book a room from 4/4/2031 to 13/4/2031") == (
        "book_room",
        {"arrival": "2031-04-04", "departure": "2031-04-13"},
    )
    assert await chat.say("add a task called party on 3/4/2031") == ("add_task", {"title": "party on 3/4/2031"})


async def test_an_answer_that_is_text_is_taken_whole(chat):
    await chat.say("write to the file a.txt")
    assert await chat.say("Back at noon, thanks!") == ("write_file", {"path": "a.txt", "text": "Back at noon, thanks!"})


@pytest.mark.parametrize("reply", ["never mind", "no", "thanks!", "don't", "who are you?", "hello"])
async def test_a_question_can_be_left_unanswered(chat, reply):
    await chat.say("delete a file")
    assert await chat.say(reply) is None


async def test_a_new_request_is_not_taken_for_an_answer(chat):
    await chat.say("add a task")
    assert await chat.say("what's the weather in Rome?") == ("get_weather", {"city": "Rome"})


@pytest.mark.parametrize("reply", ["2", "the second one", "wiki", "wiki.search"])
async def test_it_asks_which_of_two_tools_that_tie(chat_with, reply):
    chat = chat_with("@ docs\nsearch(query) Search pages.\n@ wiki\nsearch(query) Search pages.")
    assert await chat.say("search for red pandas") is None
    assert "1. `docs.search`" in chat.answer and "2. `wiki.search`" in chat.answer

    assert await chat.say(reply) == ("search", {"query": "red pandas"})
    assert chat.messages[-3].calls[0].tool == "wiki.search"


@pytest.mark.parametrize(
    "text",
    [
        "thanks!",
        "",
        "don't delete a.txt",
        "please do not kill the job backup",
        "I'd rather not delete a.txt",
        "I told you never to delete a.txt",
        "don't delete a.txt, b.txt or c.txt",
        "wait, don’t ship order 4 with dhl",
        "what happens if I delete the file a.txt?",
        "should I delete the file a.txt?",
        "how do I delete the file a.txt?",
    ],
)
async def test_calling_nothing_it_says_what_it_is_and_how_to_connect_a_model(chat, text):
    assert await chat.say(text) is None
    assert all(words in chat.answer for words in ("not a language model", "Ollama", "Ctrl+P", "Switch model"))


async def test_the_request_after_a_negated_one_is_met(chat):
    assert await chat.say("don't delete a.txt, just find the job backup") == ("find_job", {"name": "backup"})


async def test_a_text_past_the_limit_is_refused_but_a_long_quotation_is_not(chat):
    assert await chat.say("add a task " + "word " * 200) is None
    assert "too long" in chat.answer
    assert await chat.say(f'add a task "{"word " * 2000}"') == ("add_task", {"title": "word " * 2000})


async def test_without_tools_it_calls_nothing(chat_with):
    assert await chat_with([]).say("weather in Oslo") is None


async def test_a_failure_is_told_as_one(chat):
    await chat.say("weather in Atlantis", result="No such city.", failed=True)
    assert chat.answer == "The call failed: No such city."


@given(st.text(alphabet="ab1 \n`*_[]()<>#&;!~|\\-+.=:", min_size=1).filter(str.strip))
def test_a_result_stays_text(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(answers.result(Message("tool", text)))
    if tokens[0].type == "fence":
        assert [token.content for token in tokens] == [text.strip("\n") + "\n"]
    else:
        assert [(child.type, child.content) for child in tokens[1].children] == [("text", text.strip("\n"))]


@pytest.mark.parametrize("text", ["um, book a room for tmrw", "Good morning, book a room for tomorrow, thx"])
async def test_hesitation_and_shorthand_change_nothing(chat, text):
    assert await chat.say(text) == ("book_room", {"arrival": str(date.today() + timedelta(1))})


async def test_words_that_are_no_date_are_not_passed_as_one(chat):
    assert await chat.say("book a room for whenever suits") is None


async def test_a_remark_is_no_request(chat_with):
    assert await chat_with("@ ui\nset_theme(name) Change the theme.").say("that theme looks nice") is None


async def test_another_word_for_the_tools_verb_sets_no_flag(chat_with):
    chat = chat_with("@ files\nwrite_file(path, text, append?:bool) Save text to a file.")
    assert await chat.say("put 'hi' in the file a.txt") == ("write_file", {"path": "a.txt", "text": "hi"})
    assert (await chat.say("add 'hi' to the file a.txt"))[1]["append"] is True


async def test_an_abbreviation_does_not_end_a_name(chat):
    assert await chat.say("weather in St. Louis") == ("get_weather", {"city": "St. Louis"})


async def test_a_tools_own_description_chooses_it_whatever_its_name(chat_with):
    assert await chat_with("@ depot\nfetch() List the parcels.").say("list the parcels") == ("fetch", {})


async def test_a_request_after_some_remarks_is_met(chat):
    text = "I'm going away soon, and I love the sun. Could you get the weather in Lima? That would help."
    assert await chat.say(text) == ("get_weather", {"city": "Lima"})


async def test_it_asks_before_a_call_with_a_value_that_is_likely_wrong(chat_with):
    chat = chat_with('@ sky\nget_weather(location "The city and state, such as Reno, NV.") Get the weather.')
    assert await chat.say("Could you get me the weather in Springfield for my trip, or else in Salem?") is None
    assert "Is it right?" in chat.answer
    assert await chat.say("Salem, MA") == ("get_weather", {"location": "Salem, MA"})


async def test_an_answer_that_is_neither_day_chooses_none(chat):
    await chat.say("book a room for 3/4/2031")
    assert await chat.say("April 20") is None
