import asyncio
import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import until, write
from tui_console.base.errors import UserError
from tui_console.chat import export, records
from tui_console.chat.saved import SavedChats
from tui_console.models.protocol import Reasoning, Text

STEPS = [("shop.price", {"fruit": "apple"}), ("shop.price", {"fruit": "pear"})], (Reasoning("hm"), Text("```3```"))


@pytest.fixture
async def open_saved(open_shop):
    opened = []

    async def open_with(*steps):
        console = await open_shop(*steps)
        opened.append(SavedChats(console.chat, console.events, console.config.secrets))
        return console, opened[-1]

    yield open_with
    for saved in opened:
        saved.close()


async def test_a_chat_comes_back_whole_and_a_second_console_gets_a_copy(open_saved):
    first, saved = await open_saved(*STEPS, "taken back")
    await first.chat.say("what do they cost?")
    await first.chat.say("oops")
    await first.chat.take_back()
    second, other = await open_saved()
    await other.resume(saved.path)
    assert other.path != saved.path
    assert second.chat.conversation.history == first.chat.conversation.history
    assert export.to_json(second.chat.conversation.transcript, second.config.secrets) == export.to_json(
        first.chat.conversation.transcript, first.config.secrets
    )
    assert second.chat.conversation.transcript[3].result.failure.location.path.endswith("shop.py")
    assert sys.platform == "win32" or {stat.S_IMODE(chat.path.stat().st_mode) for chat in saved.all()} == {0o600}
    with pytest.raises(UserError, match="Another console"):
        await other.delete(saved.path)


async def test_a_file_cut_at_any_point_opens_with_one_result_for_each_call(open_saved):
    console, saved = await open_saved(*STEPS)
    await console.chat.say("go")
    content = saved.path.read_bytes()
    for end in range(0, len(content) + 1, 7):
        conversation, damaged = records.replay(content[:end].splitlines())
        asked = [call.id for message in conversation.history for call in message.calls]
        assert asked == [message.call_id for message in conversation.history if message.role == "tool"]
        assert damaged <= 1


async def test_what_was_finished_is_on_disk_while_a_call_still_runs(open_saved):
    console, saved = await open_saved([("shop.wait", {})])
    turn = asyncio.create_task(console.chat.say("go"))
    await until(lambda: len(console.chat.conversation.transcript) == 3)
    conversation, _ = records.replay(saved.path.read_bytes().splitlines())
    turn.cancel()
    assert [message.text for message in conversation.history] == ["go", "", "Interrupted; it may have run."]


async def test_renaming_deleting_and_exporting(open_saved):
    console, saved = await open_saved(*STEPS)
    await console.chat.say("what do they cost?")
    assert "## You\n\nwhat do they cost?" in export.to_markdown(
        console.chat.conversation.transcript, console.config.secrets
    )
    assert [chat.title for chat in saved.all()] == ["what do they cost?"]
    saved.rename(saved.path, "Prices")
    assert [chat.title for chat in saved.all()] == ["Prices"]
    await saved.delete(saved.path)
    assert saved.all() == [] and console.chat.conversation.history == []


async def test_version_1_opens_and_a_later_version_is_refused(open_saved, folder):
    console, saved = await open_saved()
    path = folder / "chat.jsonl"
    path.write_bytes(Path(__file__).with_name("version-1.jsonl").read_bytes())
    await saved.resume(path)
    said, _, call, answer = console.chat.conversation.transcript
    assert (said.text, call.result.data, answer.extras) == ("price?", {"price": 3}, {"thinking_blocks": [{"s": "x"}]})
    (folder / "later.jsonl").write_text(json.dumps({"version": 2}))
    with pytest.raises(UserError, match="newer"):
        await saved.resume(folder / "later.jsonl")


async def test_a_large_result_is_kept_whole_and_in_order(open_saved):
    text = "é\n" * records.LARGEST_DATA
    console, saved = await open_saved([("shop.order", {"items": [], "note": text})], "Ordered.")
    [call] = (await console.chat.say("go")).calls
    path = saved.path
    saved.close()
    assert call.result.data["note"] == text
    assert records.replay(path.read_bytes().splitlines())[0].history == console.chat.conversation.history


@pytest.mark.skipif(sys.platform == "win32", reason="no limit on file sizes can be set there")
def test_saving_resumes_after_a_full_disk_and_loses_nothing():
    script = """
        import asyncio, resource, signal
        from tests.shop import ScriptedModel
        from tests.support import Harness
        from tui_console.chat.saved import SavedChats
        from tui_console.tools.events import Notice

        async def main():
            harness = Harness()
            console = await harness.open(only=["console"])
            console.stand_in_model = ScriptedModel("a", "b" * 2000, "c", "d")
            saved = SavedChats(console.chat, console.events, console.config.secrets)
            await console.chat.say("one")
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, resource.RLIM_INFINITY))
            await console.chat.say("two")
            await saved.start_new()
            await console.chat.say("three")
            resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
            await console.chat.say("four")
            saved.close()
            print(*(event.level for event in console.seen if isinstance(event, Notice)))
            for chat in sorted(saved.all(), key=lambda chat: chat.title):
                await saved.resume(chat.path)
                print(*(message.text[:5] for message in console.chat.conversation.history))
            await harness.close()

        asyncio.run(main())
    """
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run([sys.executable, write("full.py", script)], env=environment, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["error info", "one a two bbbbb", "three c four d"], done.stderr
