"""A server's requests for a model's reply."""

from tests.servers.support import ask, both_eras, scripted
from tests.support import ScriptedUser
from tui_console.models.protocol import Message, Reply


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
