import asyncio
import contextvars

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events
from textual.widgets import Button, Input, Select

from tests.shop import SHOP
from tests.tools.test_typed import JSON
from tui_console.base.files import Memory
from tui_console.tools.host import Elicited
from tui_console.ui.dialogs.fields import top_field
from tui_console.ui.dialogs.values import UNSET, to_text, to_value


def last_arguments(seat):
    return seat.console.chat.conversation.transcript[-1].arguments


async def test_nested_values_are_filled_in_checked_and_remembered(sit):
    async with sit() as seat:
        await seat.say("/order")
        await seat.dialog("shop.order", "+ add", "not set")
        await seat.press("enter")
        await seat.wait(lambda: isinstance(seat.app.focused, Input))
        sku, count, note = seat.app.screen.query(Input)
        sku.value, count.value, note.value = "007", "many", "null"
        await seat.sees("items.0.count: 'many' is not of type 'integer'")
        count.value = ""
        seat.app.screen.query_one(Select).value = 0
        await seat.wait(lambda: len(seat.app.screen.query(Input)) == 5)
        await seat.press("ctrl+s")
        await seat.sees("gift")
        await seat.sees("✗ gift")
        seat.app.screen.query(Input)[2].value = '""'
        await seat.press("ctrl+s")
        await seat.sees("✓ shop.order")
        filled = {"items": [{"sku": "007"}], "gift": {"sku": ""}, "note": None}
        assert last_arguments(seat) == filled
        await seat.idle()
        await seat.say("/order")
        await seat.dialog("007")
        seat.app.screen.query_one("#submit", Button).press()
        await seat.wait(lambda: len(seat.console.chat.conversation.transcript) == 2)
        assert last_arguments(seat) == filled


async def test_the_raw_view_and_the_fields_show_the_same_values(sit):
    async with sit() as seat:
        await seat.say('/order items=[{"sku": "a"}]')
        await seat.sees("✓ shop.order")
        await seat.go("f3", seat.bench.inspector)
        await seat.press("e")
        await seat.dialog("JSON")
        await seat.press("ctrl+r")
        raw = seat.app.screen.query_one("#raw")
        await seat.sees('"sku": "a"', within=raw)
        raw.text = '{"items": ['
        await seat.sees("Not JSON")
        raw.text = '{"items": [{"sku": "b\\nc", "count": 2}]}'
        await seat.press("ctrl+r")
        await seat.sees("+ add", '"b\\nc"')
        await seat.press("ctrl+s")
        await seat.sees("Since the last run")
        assert last_arguments(seat) == {"items": [{"sku": "b\nc", "count": 2}]}


@given(st.one_of(st.tuples(JSON, st.just({})), st.tuples(st.text() | st.none(), st.just({"type": ["string", "null"]}))))
def test_any_value_survives_being_shown_as_text_and_differs_from_unset(case):
    value, schema = case
    text = to_text(value, schema, {})
    assert text.isprintable() and to_value(text, schema, {}) == value
    assert to_value(to_text(UNSET, schema, {}), schema, {}) is UNSET


async def test_a_paste_keeps_all_its_lines_and_typing_keeps_joiners_and_wide_spaces(sit):
    async with sit() as seat:
        await seat.say("/echo")
        await seat.dialog("shop.echo")
        await seat.type("a\u200d\u3000")
        await seat.wait(lambda: len(seat.app.focused.value) == 3)
        seat.app.post_message(events.Paste("one\r\ntwo"))
        await seat.type("!")
        await seat.wait(lambda: "!" in seat.app.focused.value)
        seat.app.post_message(events.Paste('"3"\n4'))
        await seat.press("enter")
        await seat.sees("✓ shop.echo")
        assert last_arguments(seat) == {"text": 'a\u200d\u3000one\ntwo!"3"\n4'}


async def test_a_form_whose_values_are_refused_stays_open_with_them(sit):
    async with sit() as seat:
        await seat.palette("install a plugin")
        await seat.fill("Install a plugin", "~nobody/gone.zip")
        await seat.sees("✗", "~nobody/gone.zip")
        assert seat.app.screen is not seat.bench


async def test_a_servers_form_opens_from_any_task_and_sends_its_defaults(sit):
    async with sit() as seat:
        schema = {"properties": {"name": {"type": "string", "default": "Ada"}, "anything": True}}
        asking = asyncio.create_task(seat.console.host.elicit("srv", "Who?", schema), context=contextvars.Context())
        await seat.dialog("srv asks", "Who?", "Ada")
        await seat.press("enter")
        assert await asking == Elicited("accept", {"name": "Ada"})


@pytest.mark.parametrize("size", [(80, 24), (200, 55)])
async def test_a_long_form_shows_titles_and_formats_checks_them_and_keeps_its_buttons(sit, size):
    fields = {"day": {"type": "string", "format": "date"}, "hero": {"oneOf": [{"const": "h1", "title": "Robin"}]}}
    fields |= {f"more{number}": {"type": "string"} for number in range(30)}
    async with sit(size=size) as seat:
        asking = asyncio.create_task(seat.console.host.elicit("srv", "When?", {"properties": fields}))
        await seat.dialog("day  date", "Robin (h1)", "Decline")
        await seat.press(*"31/12/1990", "enter")
        await seat.sees("is not a 'date'", "Decline")
        assert not asking.done()
        asking.cancel()


async def test_a_picked_choice_keeps_its_type_and_the_json_view_changes_no_character(sit):
    async with sit() as seat:
        fields = {"flag": {"type": ["boolean", "string"]}, "odd": {"type": "string", "default": "a\u202eb"}}
        asking = asyncio.create_task(seat.console.host.elicit("srv", "Well?", {"properties": fields}))
        await seat.dialog("Well?")
        await seat.press("down", "ctrl+r")
        await seat.sees('"flag": true')
        await seat.press("ctrl+s")
        assert (await asking).content == {"flag": True, "odd": "a\u202eb"}


async def test_a_form_with_no_fixed_fields_opens_as_json(sit):
    async with sit() as seat:
        asking = asyncio.create_task(seat.console.host.elicit("srv", "Any?", {"additionalProperties": True}))
        await seat.dialog("srv asks")
        await seat.wait(lambda: seat.app.focused.id == "raw")
        seat.app.focused.text = '{"a": 1}'
        await seat.press("ctrl+s")
        assert (await asking).content == {"a": 1}


async def test_a_password_is_not_remembered_from_a_line_that_made_no_call(sit):
    async with sit() as seat:
        await seat.say("/gone password=made-up-12345")
        await seat.wait(lambda: Memory("inputs").get("past"))
    assert Memory("inputs").get("past") == ["/gone password=[secret]"]


async def test_a_form_shows_constraints_and_can_send_what_breaks_them(sit):
    limited = "from typing import Annotated\nfrom pydantic import Field\n" + SHOP.replace(
        "text: str", "text: Annotated[str, Field(max_length=2)]"
    )
    async with sit(code=limited) as seat:
        await seat.say("/echo")
        await seat.dialog("length at most 2", "unchecked")
        await seat.press(*"long", "enter")
        await seat.sees("✗ text")
        await seat.press("ctrl+g")
        await seat.sees("✗ shop.echo", "sent unchecked")
        assert last_arguments(seat) == {"text": "long"}


def branch(tag, **fields):
    return {"type": "object", "properties": {"kind": tag, **fields}, "required": ["kind", *fields]}


PETS = {
    "oneOf": [branch({"const": "cat"}, lives={"type": "integer"}), branch({"enum": ["dog"]}, age={"type": "integer"})]
}


@pytest.mark.parametrize("is_nested", [True, False])
async def test_a_unions_tag_is_filled_in_and_an_error_is_the_chosen_branchs(sit, is_nested):
    async with sit() as seat:
        schema = {"properties": {"pet": PETS}} if is_nested else PETS
        asking = asyncio.create_task(seat.console.host.elicit("srv", "Which?", schema))
        await seat.dialog("Which?")
        seat.app.screen.query_one(Select).value = 1
        await seat.sees("dog: age", "age  integer")
        await seat.press("ctrl+s")
        await seat.sees("✗", "age")
        assert "lives" not in seat.text()
        seat.app.screen.query(Input).last().value = "3"
        await seat.press("ctrl+s")
        pet = {"kind": "dog", "age": 3}
        assert (await asking).content == ({"pet": pet} if is_nested else pet)


def test_a_schema_that_multiplies_at_each_level_makes_a_small_form():
    names = "abcdefghij"
    level = {"type": "object", "required": list(names), "properties": {name: {"$ref": "#"} for name in names}}

    def size(field):
        return 1 + sum(map(size, getattr(field, "members", {}).values()))

    assert size(top_field(level, {})) < 200


async def test_a_server_that_samples_gets_the_reply_that_the_user_types(sit):
    async with sit() as seat:
        question = "\n".join(f"line {number}" for number in range(60))
        asking = asyncio.create_task(seat.console.host.elicit("srv", question, {"properties": {"reply": {}}}))
        await seat.dialog("line 0", "reply", "Decline")
        await seat.press(*["pagedown"] * 6)
        await seat.sees("line 59")
        await seat.press(*"yes", "enter")
        assert (await asking).content == {"reply": "yes"}
