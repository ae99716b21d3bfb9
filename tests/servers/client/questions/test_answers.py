"""Forms, pages and roots."""

import asyncio
from pathlib import Path

import pytest

from tests.servers.support import ask, both_eras, scripted
from tests.support import ScriptedUser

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


@pytest.mark.parametrize(
    ("entry", "root"), [(scripted(), "."), (scripted("docs"), "docs"), (scripted("docs", roots=["notes"]), "notes")]
)
async def test_roots_never_widen_what_the_entry_names(connect, entry, root):
    Path("docs").mkdir()
    console, _ = await connect(entry)
    assert [listed["uri"] for listed in (await ask(console, "roots/list"))["roots"]] == [Path(root).resolve().as_uri()]
