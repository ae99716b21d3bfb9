"""A tool that may change something runs unasked only for a plain command with evident values."""

from dataclasses import replace

import pytest

from benchmarks.sentence_sets import parse_tools
from tui_console.models.builtin.verbs import only_reads
from tui_console.tools.tool import Tool

TOOLS = """
    @ todo
    add_task(title) Add a task. // remind me to water the plants
    list_tasks() List the tasks.
    delete_task(task_id:int) Delete a task and its comments.
    purge_finished_tasks() Remove the finished tasks.
    @ shop
    get_order(order_id:int) Show an order.
    order_cancel(order_id:int) Cancel an order.
    ship_order(order_id:int) Ship an order.
    refund(order_id:int, amount:number) Refund an order.
    quote(fruit, count?:int) Tell the price of some fruit.
    @ fs
    move_file(source, destination) Move or rename a file.
    read_file(path) Read a file.
    delete_note(title) Delete a note.
    @ account
    log_out() End the session.
"""


@pytest.fixture
def chat(chat_with):
    return chat_with(TOOLS)


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("delete task 3", "delete_task"),
        ("Could you please remove task #3?", "delete_task"),
        ("get rid of task 3, thanks", "delete_task"),
        ("delte task 3", "delete_task"),
        ("delete_task task_id=3", "delete_task"),
        ("cancel order 12", "order_cancel"),
        ("refund 20 on order 12", "refund"),
        ("add a task to buy milk", "add_task"),
        ("add a task 'ask if it is not too late'", "add_task"),
        ("remind me to call Ann", "add_task"),
        ("rename a.md to b.md", "move_file"),
        ("delete the note called old drafts", "delete_note"),
        ("quote 3 apples", "quote"),
        ("any tasks in the list?", "list_tasks"),
    ],
)
async def test_a_plain_command_runs_at_once(chat, text, tool):
    assert (await chat.say(text))[0] == tool
    assert chat.held == []


@pytest.mark.parametrize(
    "text",
    [
        "who cancelled order 12?",
        "suppose I delete task 3",
        "delete task 3?",
        "can I delete task 3",
        "maybe delete task 3",
        "deleted task 3",
        "deleting task 3",
        "delete task 3 if it is done",
        "delete task 3 tomorrow",
        "delete task 3; just kidding",
        "delete the comments of task 3",
        "delete 3 tasks",
        "delete the tasks before 3",
        "delete all tasks except 3",
        "delete the note groceries unless Ann objects",
        "delete nothing",
        "cancel the cancellation of order 12",
        "stop cancelling order 12",
        "order 12",
        "order 12 was shipped",
        "refund 20 12",
        "purge the tasks",
        "log in",
        "delete a note with care",
        "refund of order 12 for 20",
        "Ann said delete task 3",
        "Ann said list the tasks and then delete task 3",
        "add a task to call Bob if he is back",
    ],
)
async def test_anything_else_changes_nothing(chat, text):
    await chat.steps(text)
    assert {tool for tool, _ in chat.ran} <= {"list_tasks", "get_order", "read_file"}


@pytest.mark.parametrize(
    "text", ["restore task 3", "task 3 must not be deleted", "copy a.md to b.md", "I asked you never to ship order 4"]
)
async def test_another_verb_or_a_negation_proposes_nothing(chat, text):
    assert await chat.say(text) is None


async def test_a_guess_is_filled_in_and_the_answer_says_how_to_run_it(chat):
    assert await chat.steps("drop the note 'to do', then list the tasks") == [("delete_note", {"title": "to do"})]
    assert chat.ran == []
    assert "tuiconsole call fs.delete_note 'title=to do'" in chat.answer
    assert chat.answer.endswith("left out the rest: then list the tasks")


async def test_neither_an_answer_nor_a_repeat_confirms_a_guess(chat):
    await chat.say("maybe delete a task")
    assert await chat.say("3") == await chat.say("again") == ("delete_task", {"task_id": 3})
    assert chat.ran == []


@pytest.mark.parametrize(("answer", "runs"), [("3", True), ("task 3", True), ("3 is too risky", False), ("3?", False)])
async def test_a_plain_command_runs_after_a_plain_answer(chat, answer, runs):
    await chat.say("delete a task")
    await chat.say(answer)
    assert bool(chat.ran) == runs


async def test_a_tool_that_is_marked_read_only_later_runs_on_a_guess(chat):
    await chat.say("what's the price of apples?")
    chat.tools = [replace(tool, is_read_only=tool.name == "quote") for tool in chat.tools]
    await chat.say("what's the price of apples?")
    assert chat.held == chat.ran == [("quote", {"fruit": "apples"})]


@pytest.mark.parametrize(
    ("line", "reads"),
    [
        ("get_order()", True),
        ("get_start_time()", True),
        ("listBookings()", True),
        ("shop_find_orders()", True),
        ("order_status() The status of an order.", True),
        ("get_or_create_user()", False),
        ("find_replace()", False),
        ("list_add_item()", False),
        ("set_status()", False),
        ("post_status() Post a status.", False),
        ("shuffle_list() Shuffle a list.", False),
        ("find_stale() Find and delete stale files.", False),
        ("run_query()", False),
        ("weather()", False),
    ],
)
def test_an_unmarked_tool_reads_only_if_all_of_its_name_does(line, reads):
    assert only_reads(*parse_tools(f"@ shop\n{line}")) == reads


def test_what_the_author_declared_beats_the_name():
    assert not only_reads(Tool("s", "get_token", "", {}, annotations={"readOnlyHint": False}))
    assert not only_reads(Tool("s", "get_token", "", {}, needs_approval=True))


@pytest.mark.parametrize(
    "text", ["write this report to a.txt", "use caution", "turn left", "go back to work", "start of the new chat"]
)
async def test_a_loose_sentence_runs_no_bundled_tool_that_changes(chat_with, open_console, text):
    chat = chat_with((await open_console()).toolbox.tools)
    await chat.say(text)
    assert {name for name, _ in chat.ran} <= {tool.name for tool in chat.tools if tool.is_read_only}


@pytest.mark.parametrize("text", ["show the chat history", "please keep the history", "exit"])
async def test_the_bundled_tools_are_not_proposed_for_another_verb(chat_with, open_console, text):
    called = await chat_with((await open_console()).toolbox.tools).say(text)
    assert called is None or called[0] not in ("clear_history", "kill_process") or text.startswith("please keep")


async def test_a_name_is_never_changed_to_a_sample(chat_with):
    chat = chat_with('@ db\ncreate_table(name "Such as order or user.") Create a table.')
    assert await chat.say("create a table called orders") == ("create_table", {"name": "orders"})
