"""What a connected server can do."""

import asyncio
import base64
import json
from pathlib import Path

import pytest

from tests.servers.support import SCRIPT, scripted
from tests.support import ScriptedUser, until
from tui_console.models.protocol import Message, Reply
from tui_console.servers.client.catalog import Resource, ServerError
from tui_console.tools.call import Progress
from tui_console.tools.events import Notice
from tui_console.tools.tool import Image

both_eras = pytest.mark.parametrize("era", ["handshake", "stateless"])


async def ask(console, method, **params):
    call = await console.toolbox.call("ask", {"method": method, "params": params})
    return json.loads(call.result.text) if call.ok else call.error


async def test_an_old_server_is_never_sent_the_probe_that_would_kill_it(connect):
    _, server = await connect(scripted("fragile", system_message="Count in boxes."))
    assert (server.facts["transport"], server.facts["revision"]) == ("stdio", "2025-11-25")
    assert server.instructions == "Count in boxes.\n\nBe brief."


async def test_a_stateless_server_connects_by_default(connect):
    console, server = await connect(scripted("stateless"))
    assert server.facts["revision"] == "2026-07-28"
    assert (await console.toolbox.call("echo", {"text": "hi"})).result.text == "hi"


async def test_the_revision_can_be_switched(connect):
    console, server = await connect(scripted())
    console.save({("servers", "s", "protocol"): "2025-03-26"})
    await console.toolbox.settle()
    assert server.facts["revision"] == "2025-03-26"
    console.save({("servers", "s", "protocol"): "2026-07-28"})
    await console.toolbox.settle()
    assert 'No connection with protocol = "2026-07-28". Method not found' in server.failure.message


async def test_only_a_tool_that_declares_itself_harmless_needs_no_approval(connect):
    _, server = await connect(scripted())
    assert {tool.name for tool in server.tools if not tool.needs_approval} == {"echo", "about"}


@both_eras
async def test_all_pages_are_listed_once_and_a_malformed_tool_is_named(connect, era):
    _, server = await connect(scripted("pages", era))
    names = [tool.name for tool in server.tools]
    assert server.state == "ready"
    assert len(names) == len(set(names))
    assert {"echo", "spawn", "untyped"} <= set(names)
    assert server.failure.message.startswith("Left out as malformed: broken (inputSchema")


async def test_a_tool_added_later_can_be_called_next(connect):
    console, server = await connect(scripted())
    await console.toolbox.call("grow", {})
    assert (await console.toolbox.call("grown", {"text": "new"})).result.text == "new"
    assert server.change == "added grown"


async def test_a_server_without_prompts_list_stays_connected(connect):
    _, server = await connect(scripted("no-prompts"))
    assert (server.state, server.failure, server.prompts) == ("ready", None, ())
    assert "prompts/list failed: Method not found (error -32601)" in server.logs


async def test_results_of_every_kind(connect):
    console, _ = await connect(scripted())
    content = [
        {"type": "text", "text": "one"},
        {"type": "image", "mimeType": "image/png", "data": "AAAA"},
        {"type": "audio", "mimeType": "audio/wav", "data": "AAAAAA=="},
        {"type": "resource_link", "uri": "notes://a", "name": "a"},
        {"type": "resource", "resource": {"uri": "notes://b", "text": "two"}},
        {
            "type": "resource",
            "resource": {"uri": "notes://c", "mimeType": "text/plain", "blob": base64.b64encode(b"three").decode()},
        },
    ]
    result = (await console.toolbox.call("give", {"content": content})).result
    assert result.text == "one\n[audio/wav, 4 bytes]\n[a](notes://a)\ntwo\nthree"
    assert result.images == (Image("image/png", "AAAA"),)
    structured = (await console.toolbox.call("counted", {"count": 2})).result
    assert (structured.text, structured.data) == ('{"count": 2}', {"count": 2})


async def test_a_result_that_breaks_its_schema_fails_but_is_kept(connect):
    console, _ = await connect(scripted())
    call = await console.toolbox.call("counted", {"count": "many"})
    assert "does not fit its outputSchema: count: 'many' is not of type 'integer'" in call.error
    assert call.result.data == {"count": "many"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"jsonrpc": "2.0", "id": ID, "result": {"content": [}}', "not valid JSON-RPC"),
        ('{"jsonrpc": "2.0", "id": ID, "error": {"code": -32602, "message": "No such row"}}', "No such row"),
    ],
)
async def test_a_bad_answer_fails_its_call_at_once_and_no_other(connect, line, cause):
    console, _ = await connect(scripted())
    assert cause in (await console.toolbox.call("raw", {"line": line})).error
    assert (await console.toolbox.call("echo", {})).ok


async def test_a_failed_call_has_the_servers_traceback_beside_it(connect):
    console, _ = await connect(scripted())
    call = await console.toolbox.call("fail", {})
    assert (call.state, call.error) == ("failed", "the tool failed")
    await until(lambda: "KeyError: 'sku'" in call.logs)


async def test_progress_shows_and_puts_off_the_timeout(connect):
    console, _ = await connect(scripted(timeout=2, start_timeout=60))
    call = await console.toolbox.call("work", {"steps": 25, "pause": 0.1})
    assert (call.result.text, call.progress) == ("finished", Progress(25, 25, "step 25"))


async def test_a_silent_call_times_out_and_the_server_is_told(connect):
    console, server = await connect(scripted(timeout=1, start_timeout=60))
    assert (
        await console.toolbox.call("hang", {})
    ).error == "Timed out: the server gave no answer for 1 s. The call may have run."
    await until(lambda: "told to stop" in server.logs)


async def test_cancelling_reaches_the_server(connect):
    console, server = await connect(scripted())
    call = console.toolbox.begin("hang", {})
    running = asyncio.create_task(console.toolbox.run(call))
    await until(lambda: "hanging" in call.logs)
    running.cancel()
    await until(lambda: "told to stop" in server.logs)
    assert call.state == "cancelled"
    assert call.frames[-1].summary == "notifications/cancelled"


async def test_each_call_has_its_own_frames_with_timing(connect):
    console, server = await connect(scripted())
    calls = await asyncio.gather(*(console.toolbox.call("work", {"steps": n, "pause": 0.01}) for n in (1, 2)))
    for steps, call in enumerate(calls, 1):
        assert [frame.direction for frame in call.frames] == ["sent", *["received"] * (steps + 1)]
        assert call.frames[0].body["params"]["arguments"]["steps"] == steps
        assert call.frames[-1].summary.startswith("result for tools/call work #")
        assert call.frames[-1].ms > 0
    assert [frame.summary for frame in server.frames][:2] == ["initialize #1", "result for initialize #1"]


async def test_a_frame_keeps_the_start_of_a_long_array_and_the_result_all_of_it(connect):
    console, _ = await connect(scripted())
    call = await console.toolbox.call("counted", {"count": list(range(1500))})
    assert len(call.result.data["count"]) == 1500
    assert call.frames[-1].body["result"]["structuredContent"]["count"][-2:] == [999, "… (500 more items)"]


async def test_a_frame_keeps_the_start_of_a_huge_text_and_the_result_all_of_it(connect):
    console, _ = await connect(scripted())
    call = await console.toolbox.call("echo", {"text": "x" * 100_000})
    assert len(call.result.text) == 100_000
    assert call.frames[-1].body["result"]["content"][0]["text"].endswith("x… (67,232 more characters)")


async def test_a_flood_of_log_messages_arrives_whole_and_so_does_the_result(connect):
    console, _ = await connect(scripted())
    call = await console.toolbox.call("flood", {"lines": 3000})
    assert (call.result.text, len(call.logs)) == ("done", 3000)


@both_eras
async def test_resources_and_templates(connect, era):
    _, server = await connect(scripted(era))
    [template] = server.templates
    assert server.resources == (Resource("notes://index", "index", "All notes."),)
    assert (list(template.schema["properties"]), template.schema["required"]) == (["name", "page"], ["name"])
    assert (await server.read("notes://index")).text == "the text of notes://index"
    assert (await server.read(template.uri, {"name": "a/b c"})).text == "the text of notes://by/a%2Fb%20c"
    assert await server.complete(template.uri, "name", "sh") == ["shopping"]
    with pytest.raises(ServerError, match="'name' is a required property"):
        await server.read(template.uri, {})
    with pytest.raises(ServerError, match="Method not found"):
        await server.read("other://thing")


async def test_a_subscription_tells_of_updates_and_outlasts_a_restart(connect):
    console, server = await connect(scripted())

    async def touch():
        return (await console.toolbox.call("touch", {"uri": "notes://index"})).result.text

    await server.subscribe("notes://index", True)
    await server.restart()
    await until(lambda: sum("result for resources/subscribe" in frame.summary for frame in server.frames) == 2)
    assert await touch() == "True"
    await until(lambda: Notice("s: notes://index was updated.") in console.seen)
    await server.subscribe("notes://index", False)
    assert (await touch(), server.subscribed) == ("False", set())


@both_eras
async def test_prompts_with_completion(connect, era):
    _, server = await connect(scripted(era))
    [prompt] = server.prompts
    assert prompt.schema["properties"]["city"] == {"type": "string", "description": "Where to."}
    assert await server.complete("trip", "city", "Os") == ["Oslo", "Osaka"]
    assert await server.get_prompt("trip", {"city": "Oslo"}) == [("user", "Plan a trip to Oslo.")]
    with pytest.raises(ServerError, match="'city' is a required property"):
        await server.get_prompt("trip", {})


FORM = {"type": "object", "properties": {"name": {"type": "string"}, "age": {"type": "integer", "default": 30}}}


@both_eras
async def test_elicitation_is_a_form_whose_defaults_apply(connect, era):
    user = ScriptedUser(form={"name": "Ada"})
    console, _ = await connect(scripted(era), user=user)
    answer = await ask(console, "elicitation/create", message="Who?", requestedSchema=FORM)
    assert (user.asked, answer["action"], answer["content"]) == (["Who?"], "accept", {"name": "Ada", "age": 30})
    user.form = None
    assert (await ask(console, "elicitation/create", message="Who?", requestedSchema=FORM))["action"] == "decline"


@both_eras
async def test_a_form_that_cannot_be_answered_says_why(connect, era):
    class Broken(ScriptedUser):
        async def elicit(self, *question):
            raise NotImplementedError

    console, _ = await connect(scripted(era), user=Broken())
    answer = await ask(console, "elicitation/create", message="Who?", requestedSchema=FORM)
    assert "could not answer the form: NotImplementedError" in str(answer)


async def test_the_time_that_the_user_takes_is_not_held_against_the_server(connect):
    class Slow(ScriptedUser):
        async def elicit(self, *question):
            await asyncio.sleep(2.2)
            return await super().elicit(*question)

    console, _ = await connect(scripted(timeout=2, start_timeout=60), user=Slow(form={}))
    assert (await ask(console, "elicitation/create", message="Who?", requestedSchema=FORM))["action"] == "accept"


async def test_a_page_opens_only_with_consent_and_only_on_the_web(connect):
    user = ScriptedUser("no")
    console, _ = await connect(scripted(), user=user)

    async def visit(url):
        return (await ask(console, "elicitation/create", mode="url", message="Pay", url=url, elicitationId="1"))[
            "action"
        ]

    assert await visit("https://shop.example/pay") == "decline"
    user.answer = "once"
    assert [await visit("file:///notes.txt"), await visit("https://shop.example/pay")] == ["decline", "accept"]
    assert user.urls == ["https://shop.example/pay"]


class Parrot:
    name = "parrot"

    async def reply(self, request, emit):
        return Reply(Message("assistant", f"{request.system} {request.messages[0].text}"))


@both_eras
async def test_sampling_reaches_the_model_only_with_consent(connect, era):
    user = ScriptedUser("no")
    console, _ = await connect(scripted(era), user=user)
    console.stand_in_model = Parrot()
    request = {"messages": [{"role": "user", "content": {"type": "text", "text": "hello"}}], "maxTokens": 9}
    assert "did not allow" in str(await ask(console, "sampling/createMessage", **request))
    assert "user: hello" in user.asked[0]
    user.answer = "once"
    answer = await ask(console, "sampling/createMessage", **request, systemPrompt="Say")
    assert (answer["content"]["text"], answer["model"]) == ("Say hello", "parrot")


async def test_with_no_language_model_the_user_types_the_reply(connect):
    user = ScriptedUser()
    console, _ = await connect(scripted(), user=user, model="builtin")
    request = {"messages": [{"role": "user", "content": {"type": "text", "text": "hello"}}], "maxTokens": 9}
    assert "needs a language model" in str(await ask(console, "sampling/createMessage", **request))
    user.form = {"reply": "hi"}
    assert (await ask(console, "sampling/createMessage", **request))["content"] == {"type": "text", "text": "hi"}


@pytest.mark.parametrize(
    ("entry", "root"), [(scripted(), "."), (scripted("docs"), "docs"), (scripted("docs", roots=["notes"]), "notes")]
)
async def test_roots_never_widen_what_the_entry_names(connect, entry, root):
    Path("docs").mkdir()
    console, _ = await connect(entry)
    assert [listed["uri"] for listed in (await ask(console, "roots/list"))["roots"]] == [Path(root).resolve().as_uri()]


async def test_the_script_is_what_an_editor_opens(connect):
    _, server = await connect(scripted())
    assert server.location.path == str(SCRIPT)
