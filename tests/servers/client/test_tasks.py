"""Calls that the server runs as tasks."""

import asyncio

import pytest

from tests.servers.support import both_eras, can, scripted, sent
from tests.support import ScriptedUser, until
from tui_console.tools.events import CallUpdated

REPORT = {"content": [{"type": "text", "text": "the report"}]}
QUESTION = {"method": "elicitation/create", "params": {"message": "Which?", "requestedSchema": {"type": "object"}}}


def state(status, message="", **fields):
    return {
        "taskId": "t1",
        "status": status,
        "statusMessage": message,
        "pollInterval": 5,
        "pollIntervalMs": 5,
        **fields,
    }


def greet(**capabilities):
    can(
        "initialize", {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}, **capabilities}, "serverInfo": {}}
    )
    can(
        "tools/list",
        {"tools": [{"name": "echo", "inputSchema": {"type": "object"}, "execution": {"taskSupport": "required"}}]},
    )


def task(era, *states):
    """Have `echo` run as a task that goes through these states."""
    if era == "handshake":
        greet(tasks={"requests": {"tools": {"call": {}}}})
    can("tools/call", {"task": state("working")} if era == "handshake" else state("working", resultType="task"))
    can("tasks/get", *states)
    can("tasks/result", REPORT)
    can("tasks/update", {})
    can("tasks/cancel", {})


@both_eras
async def test_a_task_is_a_running_call_with_progress_and_a_result(connect, era):
    task(era, state("working", "reading"), state("working", "writing"), state("completed", result=REPORT))
    console, server = await connect(scripted(era))
    shown = set()
    console.events.subscribe(lambda event: isinstance(event, CallUpdated) and shown.add(event.call.progress))
    call = await console.toolbox.call("echo", {})
    assert (call.result.text, {progress.message for progress in shown if progress}) == (
        "the report",
        {"reading", "writing"},
    )
    assert ("task" in sent(server, "tools/call")[0]) == (era == "handshake")
    assert sum(frame.summary.startswith("tasks/get") for frame in call.frames) == 3


async def test_a_question_of_a_stateless_task_is_asked_once(connect):
    asking = state("input_required", inputRequests={"q": QUESTION})
    task("stateless", asking, asking, state("completed", result=REPORT))
    user = ScriptedUser(form={"pick": "a"})
    console, server = await connect(scripted("stateless"), user=user)
    assert ((await console.toolbox.call("echo", {})).result.text, user.asked) == ("the report", ["Which?"])
    assert sent(server, "tasks/update")[0]["inputResponses"] == {"q": {"action": "accept", "content": {"pick": "a"}}}


@both_eras
async def test_cancelling_the_call_cancels_the_task(connect, era):
    task(era, state("working", "reading"))
    console, server = await connect(scripted(era))
    call = console.toolbox.begin("echo", {})
    running = asyncio.create_task(console.toolbox.run(call))
    await until(lambda: call.progress)
    running.cancel()
    await until(lambda: call.state == "cancelled")
    assert sent(server, "tasks/cancel")[0]["taskId"] == "t1"


@pytest.mark.parametrize(
    ("era", "end", "error"),
    [
        ("handshake", state("failed"), "the report"),
        ("handshake", state("cancelled", "Out of time."), "The task was cancelled by the server. Out of time."),
        ("stateless", state("failed", error={"code": -32603, "message": "No disk"}), "No disk (error -32603)"),
        ("stateless", state("completed", result=REPORT | {"isError": True}), "the report"),
    ],
)
async def test_a_task_that_ends_badly_is_a_failed_call(connect, era, end, error):
    task(era, end)
    console, _ = await connect(scripted(era))
    assert (await console.toolbox.call("echo", {})).error == error


async def test_a_tool_that_must_be_a_task_gets_the_revision_in_which_its_server_has_tasks(connect):
    greet(extensions={"io.modelcontextprotocol/tasks": {}})
    task("stateless", state("completed", result=REPORT))
    console, server = await connect(scripted("stateless"))
    assert (server.facts["revision"], (await console.toolbox.call("echo", {})).ok) == ("2026-07-28", True)


async def test_no_task_is_asked_for_without_the_capability(connect):
    greet(tasks={"requests": {"tools": {"call": {}}}})
    console, server = await connect(scripted(capabilities=[]))
    await console.toolbox.call("echo", {})
    assert "task" not in sent(server, "tools/call")[0]
