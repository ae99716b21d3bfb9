"""--generate, --improve and --apply, with a scripted writer."""

import json
import sys
from pathlib import Path

import pytest

from tests.checks.evals.shop import CASES, by_words, open_shop
from tests.endpoints import OpenAIEndpoint
from tests.models.bench import shared_loop
from tests.support import write
from tui_console.base.errors import UserError
from tui_console.checks.evals.format import load

pytestmark = shared_loop
GOOD = 'Tells where a "parcel" is.\nIt\'s read only.'
AS_SENT = "Tells where a parcel is. It’s read only."


def with_writer(write_for):
    """The model under test, and a writer that gets each prompt. The prompts are kept."""

    def answer(body):
        if "tools" in body:
            return by_words(body)
        endpoint.prompts.append(body["messages"][-1]["content"])
        return write_for(endpoint.prompts[-1])

    endpoint = OpenAIEndpoint(default=answer)
    endpoint.prompts = []
    return endpoint


def rewrites(text):
    return lambda prompt: text(prompt) if "description of shop.get_order" in prompt else "Repays an order, always."


async def test_a_rewrite_that_wins_on_held_out_cases_is_shown_and_then_applied(run_eval):
    open_shop()
    before = Path("shop.py").read_text()
    with with_writer(rewrites(lambda prompt: GOOD)) as endpoint:
        shown = await run_eval(endpoint, "--improve")
        assert Path("shop.py").read_text() == before
        applied = await run_eval(endpoint, "--improve", "--apply", "--json")
        after = await run_eval(endpoint, "--json")
    assert f"- Does a lookup.\n+ {AS_SENT}" in shown.out and "50% → 100% on 4 sentences" in shown.out
    held_out = applied.json["held_out"]["better"]
    assert len(held_out) == 2 and not any(say in prompt for say in held_out for prompt in endpoint.prompts)
    assert f'"""{AS_SENT}"""' in Path("shop.py").read_text("utf-8")
    assert after.json["models"][0]["right"] == 8 and not Path("ran").exists()


@pytest.mark.parametrize(
    ("text", "conclusion"),
    [
        (lambda prompt: "Finds things.", "No rewrite won, even on the cases that the writer saw"),
        (lambda prompt: " ".join(w for w in ("parcel", "number", "purchase") if f"{w} 7" in prompt), "did not win"),
    ],
)
async def test_a_losing_rewrite_is_neither_proposed_nor_applied(run_eval, text, conclusion):
    open_shop()
    before = Path("shop.py").read_text()
    with with_writer(rewrites(text)) as endpoint:
        done = await run_eval(endpoint, "--improve", "--apply")
    assert conclusion in done.out and "\n+ " not in done.out and Path("shop.py").read_text() == before


@pytest.mark.parametrize(
    ("description", "is_edited"),
    [("'Does the shop\\'s lookup.'", True), ("'Does a ' + 'lookup.'", False), ("'Does it.'  # Does it.", False)],
)
async def test_a_servers_source_is_edited_only_where_the_old_text_stands_once(run_eval, description, is_edited):
    script = f"""
        import json, sys
        description = {description}
        schema = {{"type": "object", "properties": {{"order_id": {{"type": "integer"}}}}}}
        results = {{
            "initialize": {{"protocolVersion": "2025-06-18", "capabilities": {{"tools": {{}}}}, "serverInfo": {{"name": "shop", "version": "1"}}}},
            "tools/list": {{"tools": [{{"name": "get_order", "description": description, "inputSchema": schema}}]}},
        }}
        for request in map(json.loads, sys.stdin):
            if "id" in request:
                known = request["method"] in results
                answer = {{"result": results[request["method"]]}} if known else {{"error": {{"code": -32601, "message": "?"}}}}
                print(json.dumps({{"jsonrpc": "2.0", "id": request["id"]}} | answer), flush=True)
    """  # noqa: E501
    before = write("server.py", script).read_text()
    write("config.toml", f"[servers.shop]\ncommand = {json.dumps(sys.executable)}\nargs = ['server.py']")
    write("shop.eval.toml", CASES.replace('plugins = ["shop.py"]', "").replace('tool = "refund"', ""))
    with with_writer(rewrites(lambda prompt: GOOD)) as endpoint:
        done = await run_eval(endpoint, "--improve", "--apply")
    expected = before.replace(description, f"'{AS_SENT}'") if is_edited else before
    assert Path("server.py").read_text("utf-8") == expected
    assert ("Edited" if is_edited else f"The new text is:\n{AS_SENT}") in done.out


async def test_an_edit_that_does_not_give_the_tool_its_new_description_is_undone(run_eval):
    open_shop()
    source = Path("shop.py").read_text().replace('"""Does a lookup."""', "# Does a lookup.")
    source = source.replace("@tool\ndef get_order", "@tool(description='Does a ' + 'lookup.')\ndef get_order")
    write("shop.py", source)
    with with_writer(rewrites(lambda prompt: GOOD)) as endpoint:
        done = await run_eval(endpoint, "--improve", "--apply")
    assert "the edit was undone" in done.out and "# Does a lookup." in Path("shop.py").read_text("utf-8")


async def test_generated_cases_are_labelled_as_such_run_and_replace_no_file(run_eval):
    def draft(prompt):
        if "has only these tools" in prompt:
            return "Here they are:\n1. thanks!\n2. order 5"
        if prompt.split("\n")[1].startswith("shop.refund"):
            return '```json\n[{"say": "repay my last order", "arguments": {"order_id": 3}}, {"say": "order 5"}]\n```'
        return '[{"say": "where is order 7?", "arguments": {"order_id": "7"}}]'

    old = open_shop().read_text()
    with with_writer(draft) as endpoint:
        done = await run_eval(endpoint, "--generate", "--plugin", "shop.py")
        with pytest.raises(UserError, match="exists already"):
            await run_eval(endpoint, "--generate", "--plugin", "shop.py", "shop.eval.toml")
        assert (await run_eval(endpoint, "shop-2.eval.toml", "--json")).json["models"][0]["total"] == 3
    assert "3 model-labelled sentences to shop-2.eval.toml" in done.out and Path("shop.eval.toml").read_text() == old
    assert Path("shop-2.eval.toml").read_text().startswith("# Model-labelled: openai/scripted")
    assert [(case.say, case.tool, case.arguments) for case in load(Path("shop-2.eval.toml")).cases] == [
        (["where is order 7?"], "shop.get_order", {"order_id": 7}),
        (["repay my last order"], "shop.refund", {}),
        (["thanks!"], None, {}),
    ]
    assert any("near misses" in prompt and "shop.refund: Handles" in prompt for prompt in endpoint.prompts)


async def test_the_built_in_model_cannot_be_the_writer(run_eval):
    open_shop()
    with pytest.raises(UserError, match="--writer"):
        await run_eval(None, "--improve", "--model", "builtin")
