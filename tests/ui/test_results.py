import json

from hypothesis import given
from hypothesis import strategies as st

from tests.tools.test_typed import JSON
from tests.ui.conftest import READING_SHOP
from tui_console.tools.tool import Failure, Location, Result
from tui_console.ui.controllers.inspector.results import data_of, failure_blocks
from tui_console.ui.lines.preview import preview

ORDERS = [{"id": 2, "customer": "Ada", "total": 19.8}, {"id": 15, "customer": "Bo", "total": 4.5}]


def lines_of(data, width=60):
    return [line.plain.rstrip() for line in preview(data, width, 20)[0]]


def test_records_are_a_table_whose_last_columns_go_where_there_is_no_room():
    assert lines_of({"count": 2, "orders": ORDERS}) == [
        "count: 2",
        "id  customer  total",
        " 2  Ada        19.8",
        "15  Bo          4.5",
    ]
    assert lines_of(ORDERS, 17)[0] == "id  customer +1"


def test_other_data_is_indented_json():
    data = {"name": "Ada", "tags": ["a", "b"], "home": {"city": {"name": "Oslo"}}}
    assert json.loads("\n".join(lines_of(data))) == data
    assert '  "tags": ["a", "b"],' in lines_of(data)


@given(st.lists(JSON) | st.lists(st.dictionaries(st.text(max_size=3), JSON, min_size=1)), st.integers(4, 80))
def test_a_preview_keeps_to_its_box_and_holds_no_control_character(data, width):
    lines, _ = preview(data, width, 8)
    assert len(lines) <= 8 and all(line.cell_len <= width and "\x1b" not in line.plain for line in lines)


def test_json_in_a_text_is_data_unless_reading_it_would_hide_something():
    assert data_of(Result(json.dumps(ORDERS))) == data_of(Result("", {"result": ORDERS})) == ORDERS
    assert data_of(Result('{"a": 1, "a": 2}')) is data_of(Result("[1] is the first")) is None


def test_a_traceback_starts_at_the_authors_line_and_has_the_error_once():
    detail = """Traceback (most recent call last):
  File "/lib/run.py", line 3, in run
    tool()
  File "/mine.py", line 7, in price
    return fetch(name)
           ^^^^^^^^^^^
  File "/lib/http.py", line 9, in fetch
    raise KeyError(name)
KeyError: 'pear'"""
    texts = [block.text for block in failure_blocks(Failure("KeyError: 'pear'", detail, Location("/mine.py", 7)))]
    assert texts[:3] == ["KeyError: 'pear'", "/mine.py:7", "return fetch(name)"]
    assert texts.count("KeyError: 'pear'") == 1 and "/lib/http.py:9 in fetch" in texts
    assert not any("run.py" in text for text in texts)


async def test_the_built_in_model_shows_a_table_and_an_error_once(sit):
    async with sit(code=READING_SHOP) as seat:
        await seat.say("tell the price of a pear")
        await seat.sees("✗ shop.price", "KeyError", within=seat.bench.chat)
        await seat.idle()
        assert seat.text(seat.bench.chat).count("KeyError") == 1
        seat.console.toolbox._canned = lambda call: Result(json.dumps(ORDERS), flaws=("It has no content.",))
        await seat.say("tell the price of an apple")
        await seat.sees("id  customer  total", "15  Bo", within=seat.bench.chat)
        await seat.sees("15  Bo", "It has no content.", within=seat.bench.inspector)
