import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers.support import command_line
from tests.support import tuiconsole, write
from tui_console.checks.lint.rules import lint
from tui_console.checks.lint.schema_rules import Validity, check
from tui_console.tools.source import ToolSource
from tui_console.tools.tool import Tool

ABOUT = "Look up a customer's open invoices."
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["object", "array", "#", "#/properties/type", "("]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["type", "properties", "items", "anyOf", "$ref", "required", "enum"]), inner)
    ),
    max_leaves=15,
)


class Listed(ToolSource):
    kind = "server"

    async def call(self, tool, arguments, call):
        raise AssertionError("lint calls no tool")

    async def restart(self):
        raise AssertionError("lint restarts nothing")


@pytest.fixture
async def findings(open_console):
    async def of(*tools):
        console = await open_console(only=["crm"])
        source = Listed("crm", console.events, console.config.secrets)
        console.toolbox.add(source)
        source.set_ready(tools)
        return await lint(console)

    return of


def tool(name="invoices", description=ABOUT, root=None, **fields):
    described = {name: {"description": "Some words."} | field for name, field in fields.items()}
    return Tool("crm", name, description, {"type": "object", "properties": described} if root is None else root)


@pytest.mark.parametrize(
    ("faulty", "rule", "words"),
    [
        (tool(description=" "), "missing-description", "what it does"),
        (tool(description="x" * 1025), "long-description", "1,025 characters, more than the 1,024 allowed by Azure."),
        (tool("crm.invoices"), "tool-name", "OpenAI"),
        (tool("2fa"), "tool-name", "rejected by Gemini."),
        (tool("x" * 65), "tool-name", "up to 64"),
        (tool(id={"type": "string", "description": ""}), "parameter-description", "No description for id"),
        (tool(**{"sort[by]": {"type": "string"}}), "parameter-name", "rejected by Anthropic, Gemini and Bedrock"),
        (tool(id={"type": "int"}), "invalid-schema", "at id: 'int' is not a type"),
        (tool(id={"type": "string", "required": True}), "invalid-schema", "`required`"),
        (tool(id={"type": "string", "pattern": "^($"}), "invalid-schema", "`pattern`"),
        (tool(root={"type": "object", "properties": {}, "required": ["id"]}), "invalid-schema", "'id' is required"),
        (tool(root={}), "root-schema", "Make the root"),
        (tool(root={"type": "object", "anyOf": [{"required": ["a"]}]}), "root-schema", "`anyOf`"),
        (tool(ids={"anyOf": [{"type": "array"}, {"type": "null"}]}), "array-items", "ids is an array without"),
        (tool(n={"type": "number", "exclusiveMinimum": 0}), "keyword", "Gemini rejects `exclusiveMinimum` at n"),
        (tool(id={"type": "string", "pattern": "[0-9]+"}), "keyword", "llama.cpp rejects `pattern` at id"),
        (tool(id={"enum": [f"customer-{n}" for n in range(400)]}), "costly", "tokens to every request"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_each_rule_names_the_fault_and_the_fix(findings, faulty, rule, words):
    [finding] = await findings(faulty)

    assert (finding.tool, finding.rule) == (faulty.id, rule)
    assert words in finding.message


async def test_a_reference_to_nothing_is_invalid(findings):
    assert "leads nowhere" in (await findings(tool(id={"$ref": "#/$defs/Id"})))[0].message


async def test_what_only_looks_like_a_fault_is_left_alone(findings):
    keywords_as_names = {"const": {"type": "string", "default": {"type": "array"}}, "items": {"type": "integer"}}
    letters = {"type": "string", "pattern": r"^\p{L}+$"}

    assert await findings(tool("open-invoices", word=letters, **keywords_as_names)) == []
    assert await findings(tool(tags={"type": "object", "minProperties": 1})) == []


async def test_tools_that_say_the_same_are_confusable(findings):
    [finding] = await findings(tool("get_invoices"), tool("fetch_invoices"), tool("send_mail", "Send an email."))

    assert (finding.rule, "crm.fetch_invoices" in finding.message) == ("confusable", True)


@pytest.mark.parametrize(
    ("root", "is_invalid"),
    [
        ({"$schema": "http://[bad"}, True),
        ({"required": ["a"]}, True),
        ({"patternProperties": {"([": {}}}, True),
        ({"dependencies": {"a": {"$ref": "#/nowhere"}}}, True),
        ({"properties": {"a": {"pattern": "^(?<n>[a-$"}}}, True),
        ({"properties": {"a": {"pattern": r"^[^]*(?<n>\p{L})\u{1F600}$"}}}, False),
    ],
)
def test_rare_schemas_are_judged_rightly(root, is_invalid):
    assert ("invalid-schema" in dict(check({"type": "object"} | root, False, Validity()))) == is_invalid


def test_a_tool_that_a_server_declares_wrongly_is_an_error():
    done = tuiconsole("lint", "--json", "--mcp", command_line("pages"))
    invalid = [each["tool"] for each in json.loads(done.stdout)["findings"] if each["rule"] == "invalid-schema"]
    assert (done.returncode, invalid) == (1, ["scripted.broken", "scripted.untyped"])


async def test_too_many_tools(findings):
    found = await findings(*(tool(f"tool{n}", f"Number {n}.") for n in range(129)))

    assert [(finding.tool, finding.rule) for finding in found if finding.severity == "error"] == [
        ("*", "too-many-tools")
    ]
    assert "the 128 allowed by OpenAI, Azure and Mistral. " in found[0].message


@given(st.dictionaries(st.sampled_from(["type", "properties", "$defs", "$schema", "allOf"]), JSON))
def test_a_schema_is_called_invalid_whenever_the_metaschema_refuses_it(schema):
    from jsonschema import Draft202012Validator

    is_refused = not Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(schema)
    assert "invalid-schema" in dict(check(schema, False, Validity())) or not is_refused


async def test_the_bundled_tools_have_no_findings(open_console):
    console = await open_console()

    assert len(console.offered) > 15
    assert await lint(console) == []


def test_the_command_exits_1_for_an_error_and_with_strict_for_a_warning():
    plugin = "from tui_console import tool\n@tool\ndef add(a: int):\n    {}\n"
    write("sums.py", plugin.format("pass"))
    words = ["lint", "--plugin", "sums.py", "--only", "sums"]
    done = tuiconsole(*words, "--json")
    assert done.returncode == 1
    assert [list(finding.values())[:3] for finding in json.loads(done.stdout)["findings"]] == [
        ["sums.add", "missing-description", "error"],
        ["sums.add", "parameter-description", "warning"],
    ]

    write("sums.py", plugin.format("'Add a number.'"))
    done = tuiconsole(*words)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "0 errors and 1 warning in 1 tool.")
    assert tuiconsole(*words, "--strict").returncode == 1
