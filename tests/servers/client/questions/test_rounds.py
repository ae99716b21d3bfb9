"""A server that wants something before it answers."""

import pytest

from tests.servers.support import can, scripted, sent
from tests.support import ScriptedUser
from tui_console.servers.client.questions import rounds

PAGE = {"mode": "url", "url": "https://shop.example/pay", "message": "Pay first."}
WANTS_PAGE = {
    "resultType": "input_required",
    "inputRequests": {"pay": {"method": "elicitation/create", "params": PAGE}},
}
WAITS = {"resultType": "input_required", "requestState": "waiting"}
REFUSES = {"error": {"code": -32042, "message": "Pay first", "data": {"elicitations": [PAGE]}}}
PAID = {"content": [{"type": "text", "text": "paid"}]}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(rounds, "LONGEST_PAUSE", 0.005)


class Impatient(ScriptedUser):
    async def confirm(self, question, call, can_remember):
        self.asked.append(question)
        return "no" if "Are you done" in question else "once"


@pytest.mark.parametrize(
    ("era", "results"),
    [("stateless", [WANTS_PAGE] * 13), ("stateless", [WANTS_PAGE] + [WAITS] * 12), ("handshake", [REFUSES] * 12)],
)
async def test_a_page_opens_once_and_the_call_waits_until_the_user_is_done(connect, era, results):
    can("tools/call", *results, PAID)
    user = ScriptedUser("once")
    console, _ = await connect(scripted(era), user=user)
    assert (await console.toolbox.call("echo", {})).result.text == "paid"
    assert user.urls == [PAGE["url"]]
    assert ["Are you done" in question for question in user.asked] == [False] + [True] * 12


async def test_the_user_can_give_up_on_a_page(connect):
    can("tools/call", WANTS_PAGE)
    user = Impatient()
    console, server = await connect(scripted("stateless"), user=user)
    assert (await console.toolbox.call("echo", {})).error.startswith("Cancelled")
    actions = [params["inputResponses"]["pay"]["action"] for params in sent(server, "tools/call")[1:]]
    assert (actions, len(user.asked)) == (["accept", "cancel"], 2)


async def test_a_blanket_yes_does_not_wait_for_ever(connect):
    can("tools/call", WANTS_PAGE)
    console, _ = await connect(scripted("stateless", timeout=0.3, start_timeout=60), user=ScriptedUser("once"))
    assert (await console.toolbox.call("echo", {})).result.failure.kind == "timeout"


async def test_a_server_cannot_ask_for_ever(connect):
    can("tools/call", {"resultType": "input_required", "inputRequests": {"where": {"method": "roots/list"}}})
    console, _ = await connect(scripted("stateless"))
    assert "asked over 30 questions" in (await console.toolbox.call("echo", {})).error
