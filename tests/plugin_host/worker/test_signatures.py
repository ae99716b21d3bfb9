from __future__ import annotations

import json
import sys
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import TYPE_CHECKING, Annotated, NotRequired, TypedDict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image as Pillow
from pydantic import BaseModel, Field

from tui_console import Context, Image, tool
from tui_console.plugin_host.discovery.targets import source_name
from tui_console.plugin_host.worker.functions import Invocation, mark_of, plain_function
from tui_console.plugin_host.worker.protocol import PluginError
from tui_console.plugin_host.worker.results import to_result
from tui_console.tools.schema import problems

if TYPE_CHECKING:
    from collections.abc import Iterator


class Size(Enum):
    SMALL = "small"


class Line(BaseModel):
    sku: str
    price: Decimal


@dataclass
class Address:
    city: str


class Light(TypedDict):
    id: int
    since: NotRequired[date]


@dataclass
class Room:
    lights: list[Light]


def offer(function):
    return plain_function("shop", function.__name__, function, mark_of(tool(function)), {})


def run(function, arguments):
    return function.start(Invocation(arguments, None))


def test_postponed_annotations_give_a_schema_and_real_objects():
    def order(lines: list[Line], to: Address, size: Size, due: date, ctx: Context) -> Iterator[str]:
        """Place an order.

        Args:
            due: When it should
                arrive.
        """
        yield from (type(value).__name__ for value in (lines[0], lines[0].price, to, size, due))

    function = offer(order)
    arguments = {"lines": [{"sku": "a", "price": "1.10"}], "to": {"city": "Oslo"}, "size": "small", "due": "2030-01-02"}
    assert function.tool.description == "Place an order."
    assert function.tool.schema["required"] == ["lines", "to", "size", "due"]
    assert function.tool.schema["properties"]["due"]["description"] == "When it should arrive."
    assert not problems(arguments, function.tool.schema)
    assert run(function, arguments).data == ["Line", "Decimal", "Address", "Size", "date"]
    assert "due: Input should be a valid date" in run(function, arguments | {"due": "soon"}).failure.message


def test_a_typed_dict_inside_another_type():
    def dim(room: Room):
        return [light["since"].year for light in room.lights if "since" in light]

    function = offer(dim)
    assert function.tool.schema["$defs"]["Light"]["required"] == ["id"]
    assert run(function, {"room": {"lights": [{"id": 1}, {"id": 2, "since": "2030-01-02"}]}}).data == [2030]


def test_fifty_parameters():
    names = [f"p{number}" for number in range(50)]
    scope = {}
    exec(f"def wide({', '.join(f'{name}: int' for name in names)}): return {'+'.join(names)}", scope)
    assert run(offer(scope["wide"]), dict.fromkeys(names, 2)).text == "100"


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_a_return_type_that_only_a_type_checker_sees():
    scope = {}
    exec(compile("def count(n: int) -> Unknown: return n", "shop.py", "exec", dont_inherit=True), scope)
    assert run(offer(scope["count"]), {"n": 2}).text == "2"


def test_parameters_of_every_kind_and_of_names_that_pydantic_reserves():
    def odd(
        json: int, /, _id: str, *, model_config: int = 3, count: int = Field(7, ge=1, description="How many"), **more
    ):
        return [json, _id, model_config, count, more]

    function = offer(odd)
    assert function.tool.schema["properties"]["count"] == {
        "default": 7,
        "description": "How many",
        "minimum": 1,
        "type": "integer",
    }
    assert run(function, {"json": 1, "_id": "x", "extra": True}).data == [1, "x", 3, 7, {"extra": True}]


def test_descriptions_come_from_annotated_and_from_any_docstring_style():
    def find(a: Annotated[str, "First"], b: Annotated[int, Field(description="Second")], c: int | None = None):
        """Find it.

        :param c: Third
        """

    assert [field["description"] for field in offer(find).tool.schema["properties"].values()] == [
        "First",
        "Second",
        "Third",
    ]


def test_a_parameter_that_json_cannot_fill_is_named_with_its_line():
    def query(text: str, picture: Pillow.Image): ...
    def unknown(value: Iterator): ...

    with pytest.raises(PluginError, match=r"test_signatures.py:\d+: query: parameter 'picture' cannot be filled"):
        offer(query)
    with pytest.raises(PluginError, match="parameter 'value' cannot be evaluated: name 'Iterator' is not defined"):
        offer(unknown)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, ""),
        ("é", "é"),
        (False, "false"),
        (date(2030, 1, 2), "2030-01-02"),
        ([Line(sku="é", price="1.10")], '[{"sku": "é", "price": "1.10"}]'),
        ({"ratio": float("nan")}, '{"ratio": "NaN"}'),
        (b"\xff\xfe", "__4="),
        ("\udc80", "?"),
    ],
)
def test_results_read_as_text(value, text):
    assert to_result(value).text == text


def test_results_may_be_images():
    result = to_result(["A chart", Image(b"abc", "image/webp"), Pillow.new("RGB", (1, 1)), b"\xff\xd8\xff"])
    assert (result.text, [image.mime for image in result.images]) == (
        "A chart",
        ["image/webp", "image/png", "image/jpeg"],
    )


def test_an_image_that_cannot_be_shown_says_why():
    with pytest.raises(TypeError, match="the picture's bytes"):
        Image("chart.png")
    with pytest.raises(TypeError, match="alone or in a list"):
        to_result({"chart": Image(b"abc")})


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(JSON)
def test_json_comes_back_as_it_went_in(value):
    def echo(value):
        return {"value": value}

    assert json.loads(run(offer(echo), {"value": value}).text) == {"value": value}


@pytest.mark.parametrize(
    ("kind", "name"), [("NotesPlugin", "notes"), ("HTTPProbePlugin", "http_probe"), ("S3FilesPlugin", "s3_files")]
)
def test_a_source_is_named_after_its_class(kind, name):
    assert source_name(kind) == name
