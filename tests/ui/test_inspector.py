import base64
import io
import shlex
from pathlib import Path

import PIL.Image
import pytest

from tests.shop import SHOP
from tests.support import write
from tui_console.tools.tool import Image, Location, Result
from tui_console.ui.editor import editor_command


async def test_from_a_wrong_call_to_a_fixed_tool_and_a_test(sit, monkeypatch):
    opened = []

    async def open_in_editor(app, place):
        opened.append(place)

    monkeypatch.setattr("tui_console.ui.controllers.inspector.details.open_in_editor", open_in_editor)
    async with sit([("shop.price", {"fruit": "pear"})], "That failed.") as seat:
        inspector = seat.bench.inspector
        await seat.say("what is a pear?")
        await seat.sees("✗ shop.price", "KeyError: 'pear'", "looking up pear", within=inspector)
        await seat.idle()
        await seat.pilot.click(offset=seat.place_of("shop.py:"))
        await seat.wait(lambda: opened)
        await seat.go("f3", inspector)
        await seat.press("o", "p")
        await seat.sees("pinned", within=inspector)
        assert '{"apple": 3}' in Path(opened[1].path).read_text().split("\n")[opened[0].line - 1]
        write("shop.py", SHOP.replace('{"apple": 3}', '{"apple": 3, "pear": 4}'))
        await seat.sees("≠ shop.price", "changed", "-error: KeyError", '+  "price": 4', within=inspector)
        await seat.press("c")
        await seat.wait(lambda: seat.app.clipboard)
        assert shlex.split(seat.app.clipboard)[:4] == ["tuiconsole", "call", "shop.price", "fruit=pear"]
        await seat.press("t")
        await seat.fill("as a test", "pear")
        await seat.sees("Wrote")
        await seat.press("f9")
        await seat.sees("1 passed", "✓ pear", "Tests ✓1", within=inspector)


async def test_progress_shows_and_a_nested_request_sits_under_its_call(sit):
    async with sit([("shop.slogan", {}), ("shop.wait", {})], "Eat fruit!") as seat:
        await seat.say("go")
        await seat.sees("▰▰▰▱▱ 3 of 5", "↳ ✓ model scripted", "✓ shop.slogan", within=seat.bench.inspector.calls)
        rows = seat.text(seat.bench.inspector.calls)
        assert rows.index("shop.slogan") < rows.index("↳") < rows.index("shop.wait")
        assert "Eat fruit!" not in seat.text(seat.bench.chat)


async def test_a_model_request_shows_what_was_sent_and_the_list_can_be_filtered(sit):
    async with sit([("shop.echo", {"text": "x"})], "Done.") as seat:
        await seat.say("go")
        await seat.sees("Done.", "$0.0010")
        await seat.go("f3", seat.bench.inspector)
        assert "model scripted" not in seat.text()
        await seat.press("up", "enter", "end")
        await seat.sees("Request", "10 tokens in, 2 out")
        await seat.press("right")
        await seat.sees("system:", within=seat.bench.inspector.details)
        await seat.press("right")
        await seat.sees(f"{(offered := len(seat.console.offered))} tools offered, about {10 * offered} tokens")
        await seat.press("slash")
        await seat.sees("Filter by")
        await seat.type("echo")
        await seat.wait(
            lambda: (
                "model" not in seat.text(seat.bench.inspector.calls) and "echo" in seat.text(seat.bench.inspector.calls)
            )
        )


async def test_a_large_result_folds_and_an_image_is_drawn(sit):
    picture = io.BytesIO()
    PIL.Image.new("RGB", (4, 4), "red").save(picture, "PNG")
    images = Image("image/png", base64.b64encode(picture.getvalue()).decode()), Image("image/png", "AAAA")
    async with sit() as seat:
        seat.console.toolbox._canned = lambda call: Result("[]", {"rows": list(range(100_000))}, images)
        await seat.say("/echo text=x")
        await seat.sees("▸ rows: 100,000 items", "▀▀▀▀", "PNG 4×4", "cannot be shown")
        await seat.pilot.click(offset=seat.place_of("rows: 100,000"))
        await seat.sees("▾ rows", "5: 5")
        await seat.press("end")
        await seat.sees("99,800 more")


async def test_the_approval_dialog_lets_the_arguments_be_edited_and_always_be_revoked(sit):
    async with sit([("shop.wipe", {"shelf": "all"})], "Done.") as seat:
        await seat.say("go")
        await seat.dialog("Allow this call?", '"shelf": "all"')
        await seat.press("e")
        await seat.fill("shop.wipe", "top")
        await seat.dialog("Allow this call?", '"shelf": "top"')
        await seat.press("A")
        await seat.sees("wiped top", "Done.")
        told = seat.console.chat.conversation.history[2].text
        assert told == 'The user changed the arguments to {"shelf": "top"}\n\nwiped top'
        await seat.palette("revoke")
        await seat.dialog("shop.wipe", "always allowed")
        await seat.press("enter")
        await seat.sees("shop.wipe will ask again.")


async def test_a_question_that_interrupts_typing_is_not_answered_by_it(sit, monkeypatch):
    monkeypatch.setattr("tui_console.ui.app.TYPING_PAUSE", 3600)
    async with sit() as seat:
        await seat.type("I s")
        await seat.wait(lambda: seat.bench.composer.text == "I s")
        seat.app.session.tasks.start(lambda: seat.console.toolbox.call("wipe", {"shelf": "top"}))
        await seat.sees("Really?")
        await seat.press("A", "y", "escape")
        await seat.sees("left alone", "I sAy")


@pytest.mark.parametrize(("editor", "tail"), [("nano -w", ["-w", "+7", "{}"]), ("codium", ["--goto", "{}:7"])])
def test_each_editor_is_told_the_line_in_its_own_way(editor, tail, folder):
    path = str(folder / "my file.py")
    assert editor_command(editor, Location(path, 7))[1:] == [word.format(path) for word in tail]


def test_a_quoted_windows_path_loses_its_quotes_and_keeps_its_backslashes(monkeypatch):
    editor = r'"C:\Program Files\VS Code\code.cmd" -w'
    monkeypatch.setattr("tui_console.ui.editor.IS_WINDOWS", True)
    assert editor_command(editor, Location("a.py"))[:3] == [r"C:\Program Files\VS Code\code.cmd", "-w", "--goto"]
