"""A server's requests for a model's reply."""

from tests.servers.support import ask, both_eras, scripted
from tests.support import ScriptedUser
from tui_console.tools.messages import Message, Reply, ToolRequest
from tui_console.tools.tool import Image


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


WITH_TOOLS = {
    "maxTokens": 99,
    "tools": [{"name": "weather", "inputSchema": {"type": "object", "properties": {"city": {"type": "string"}}}}],
    "messages": [
        {
            "role": "user",
            "content": [{"type": "text", "text": "Here?"}, {"type": "image", "mimeType": "image/png", "data": "AAAA"}],
        },
        {"role": "assistant", "content": {"type": "tool_use", "id": "a", "name": "weather", "input": {"city": "Rome"}}},
        {
            "role": "user",
            "content": [{"type": "tool_result", "toolUseId": "a", "content": [{"type": "text", "text": "hot"}]}],
        },
    ],
}


class Caller:
    name = "caller"

    async def reply(self, request, emit):
        self.request = request
        return Reply(Message("assistant", calls=(ToolRequest("b", request.tools[0].id, {"city": "Oslo"}),)))


async def test_the_model_gets_images_and_tools_and_its_calls_go_back_to_the_server(connect):
    user = ScriptedUser("once")
    console, _ = await connect(scripted(), user=user)
    console.stand_in_model = model = Caller()
    answer = await ask(console, "sampling/createMessage", **WITH_TOOLS)
    assert answer["content"] == [{"type": "tool_use", "id": "b", "name": "weather", "input": {"city": "Oslo"}}]
    assert answer["stopReason"] == "toolUse"
    asked, called, told = model.request.messages
    assert (asked.text, asked.images) == ("Here?", (Image("image/png", "AAAA"),))
    assert called.calls == (ToolRequest("a", "s.weather", {"city": "Rome"}),)
    assert (told.role, told.call_id, told.text) == ("tool", "a", "hot")
    assert "user: Here? [image/png]" in user.asked[0]


async def test_a_typed_reply_can_be_a_call(connect):
    user = ScriptedUser(form={"tool": "weather", "arguments": {"city": "Oslo"}})
    console, _ = await connect(scripted(), user=user, model="builtin")
    [use] = (await ask(console, "sampling/createMessage", **WITH_TOOLS))["content"]
    assert (use["name"], use["input"]) == ("weather", {"city": "Oslo"})
    user.form = {}
    assert "Nobody typed a reply" in str(await ask(console, "sampling/createMessage", **WITH_TOOLS))
