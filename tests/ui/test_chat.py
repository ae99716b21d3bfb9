import json
from pathlib import Path

from textual import events

from tests.shop import HANG
from tests.support import write
from tui_console.models.protocol import ModelError, Reasoning, Text
from tui_console.tools.events import Notice
from tui_console.ui.events import Submitted

HOSTILE = "[/srv] [b \x1b[31mred \x1b]0;title\x07 中文"


def color_of(seat, text):
    strips = seat.app.screen._compositor.render_strips()
    return next(s.style.color.triplet.hex for strip in strips for s in strip if text in s.text)


async def test_a_sentence_typed_before_anything_has_loaded_turns_the_prompt_cyan_for_good(sit):
    async with sit(wait=False) as seat:
        await seat.say("set user prompt color to cyan")
        await seat.sees("Plugins", "Chat", "Inspector", "MCP Servers", "built-in model")
        await seat.sees("✓ console.set_user_prompt_color", 'color: "cyan"', within=seat.bench.inspector)
    async with sit() as seat:
        await seat.type("qzq")
        await seat.wait(lambda: "qzq" in seat.text() and color_of(seat, "qzq") == "#00ffff")


async def test_the_palette_sets_a_colour_and_a_theme_by_value(sit):
    async with sit() as seat:
        await seat.palette("assistant color")
        await seat.dialog("darkblue", "cyan")
        await seat.press("up", "enter")
        await seat.sees("The assistant color is now white.")
        await seat.palette("light")
        await seat.wait(lambda: not seat.app.look.dark and color_of(seat, "is now white") < "#808080")


async def test_escape_cancels_and_gives_back_what_was_waiting(sit):
    async with sit((Text("Half an ans"), HANG)) as seat:
        await seat.say("first")
        await seat.sees("Half an ans")
        await seat.say("second")
        await seat.sees("1 message waiting")
        await seat.press("escape")
        await seat.sees("Cancelled.", "Half an ans")
        assert seat.bench.composer.text == "second"


async def test_retry_and_edit_replace_the_last_turn_and_up_recalls_it(sit):
    async with sit(ModelError("500 oops"), "First try.", "Second try.") as seat:
        await seat.say("hello")
        await seat.sees("500 oops", "Press ^r")
        await seat.say("/echo mine")
        await seat.sees("✓ shop.echo")
        await seat.press("ctrl+r")
        await seat.sees("First try.")
        await seat.press("ctrl+up")
        await seat.wait(lambda: seat.bench.composer.text == "hello")
        await seat.sees("First try.", "replacing the last message")
        await seat.say(" there")
        await seat.sees("Second try.", "✓ shop.echo", within=seat.bench.chat)
        assert [m.text for m in seat.console.chat.conversation.history] == ["hello there", "Second try."]
        await seat.press("up", "up", "up")
        await seat.wait(lambda: seat.bench.composer.text == "hello")


async def test_a_paste_never_sends_and_ctrl_j_breaks_the_line(sit):
    async with sit() as seat:
        seat.app.post_message(events.Paste("one\r\ntwo\x1b\n"))
        await seat.press("ctrl+j", "x")
        await seat.wait(lambda: seat.bench.composer.text == "one\ntwo␛\n\nx")
        assert seat.console.chat.conversation.history == []


async def test_outside_text_stays_text_everywhere(sit):
    calls = [("shop.echo", {"text": HOSTILE}), ("shop.wipe", {"shelf": HOSTILE}), (HOSTILE, {HOSTILE: 1})]
    async with sit(calls, HOSTILE + " <b>") as seat:
        await seat.say("go")
        await seat.dialog("Allow this call?", "[/srv] [b")
        await seat.press("e")
        await seat.dialog("JSON", "[/srv] [b")
        assert "\x1b" not in seat.text()
        await seat.press("escape")
        await seat.dialog("Allow this call?")
        await seat.press("n")
        await seat.sees("[/srv] [b ␛[31mred ␛]0;title␇ 中文 <b>")
        assert "\x1b" not in seat.text()
        assert {strip.cell_length for strip in seat.app.screen._compositor.render_strips()} == {140}


async def test_reasoning_is_folded_and_search_finds_an_early_message(sit):
    filler = "\n\n".join(f"paragraph {n}" for n in range(400))
    async with sit((Reasoning("deep thoughts"), Text("A needle.")), filler) as seat:
        await seat.say("one")
        await seat.sees("▸ reasoning, 2 words")
        assert "deep thoughts" not in seat.text()
        await seat.press("ctrl+g")
        await seat.sees("deep thoughts")
        await seat.say("two")
        await seat.sees("paragraph 399", within=seat.bench.chat)
        await seat.press("ctrl+f")
        await seat.sees("Search the chat")
        await seat.type("NEEDLE")
        await seat.sees("A needle.", "1 of 1", within=seat.bench.chat)
        await seat.press("ctrl+u")
        await seat.wait(lambda: not seat.app.focused.value)
        await seat.type("paragraph 7")
        await seat.sees("11 of 11", "paragraph 79", within=seat.bench.chat)
        await seat.press("escape")
        await seat.wait(lambda: not seat.bench.query("Finder") and seat.app.focused is seat.bench.composer)


async def test_dragging_copies_and_so_does_the_key_through_the_native_clipboard_too(sit, monkeypatch):
    native = []
    monkeypatch.setattr("pyperclip.copy", native.append)
    async with sit("alpha **beta** gamma") as seat:
        await seat.say("go")
        await seat.sees("alpha beta gamma")
        x, y = seat.place_of("alpha beta gamma")
        await seat.pilot.mouse_down(offset=(x + 6, y))
        await seat.pilot.hover(offset=(x + 9, y))
        await seat.pilot.mouse_up(offset=(x + 9, y))
        await seat.wait(lambda: seat.app.clipboard.strip() == "beta")
        await seat.press("ctrl+b")
        await seat.wait(lambda: "alpha **beta** gamma" in native)


async def test_a_direct_call_completes_its_name_key_and_choice(sit):
    async with sit() as seat:
        for typed, completed in (
            ("/pri", "/shop.price "),
            ("f", "/shop.price fruit="),
            ("a", "/shop.price fruit=apple "),
        ):
            await seat.press(*typed, "tab")
            await seat.wait(lambda completed=completed: seat.bench.composer.text == completed)
        await seat.press("enter")
        await seat.sees("✓ shop.price  fruit=apple", '"price": 3', within=seat.bench.chat)
        await seat.say("/price frut=apple")
        await seat.sees("Did you mean 'fruit'?")
        assert seat.bench.composer.text == "/price frut=apple"


async def test_a_chat_is_resumed_and_exported(sit):
    async with sit([("shop.echo", {"text": "hi"})], "It said hi.") as seat:
        await seat.say("try the echo")
        await seat.sees("It said hi.")
    async with sit() as seat:
        await seat.resume("try the echo")
        await seat.sees("It said hi.", 'text: "hi"')
        await seat.palette("export")
        await seat.dialog("Export chat", "chat.md")
        await seat.type("out.json")
        await seat.press("enter")
        await seat.sees("Wrote")
    assert [entry["role"] for entry in json.loads(Path("out.json").read_text())["entries"]] == [
        "user",
        "call",
        "assistant",
    ]


async def test_a_resumed_chat_says_that_its_last_message_got_no_answer(sit):
    async with sit("") as seat:
        await seat.say("anybody there?")
        await seat.sees("empty answer")
    async with sit() as seat:
        await seat.resume("anybody there?")
        await seat.sees("got no answer", within=seat.bench.chat)


async def test_the_round_limit_offers_to_go_on(sit):
    write("config.toml", "[model]\nmax_rounds = 1")
    async with sit([("shop.echo", {"text": "x"})], "Finished.") as seat:
        await seat.say("go")
        await seat.dialog("Go on?")
        await seat.press("y")
        await seat.sees("Finished.")


async def test_a_long_paste_can_be_undone(sit):
    async with sit() as seat:
        seat.app.post_message(events.Paste("line\n" * 30))
        await seat.wait(lambda: seat.bench.composer.scroll_y > 0)
        await seat.press("ctrl+z")
        await seat.sees("Say something, or")


async def test_a_refused_message_can_be_dropped_after_another_and_earlier_notices_stay(sit):
    async with sit(ModelError("Filtered"), ModelError("Filtered again"), "Hello.") as seat:
        seat.console.events.emit(Notice("An earlier notice"))
        for text, error in (("rude", "Filtered"), ("hi", "Filtered again")):
            await seat.say(text)
            await seat.sees(error)
            await seat.idle()
        await seat.press("ctrl+up")
        await seat.wait(lambda: seat.bench.composer.text == "rude\n\nhi")
        seat.bench.composer.put("")
        await seat.say("good day")
        await seat.sees("Hello.", "An earlier notice", within=seat.bench.chat)
        assert [message.text for message in seat.console.chat.conversation.history] == ["good day", "Hello."]
        assert "rude" not in seat.text(seat.bench.chat)


async def test_typing_with_a_slip_answers_no_question_and_ctrl_c_stops_the_turn_at_one(sit, monkeypatch):
    monkeypatch.setattr("tui_console.ui.app.TYPING_PAUSE", 600)
    async with sit([("shop.wipe", {"shelf": shelf}) for shelf in "ab"]) as seat:
        await seat.type("he")
        seat.app.emit(Submitted("wipe both"))
        await seat.sees("Allow this call?")
        await seat.press("x", "backspace", "y", "enter", "A")
        await seat.wait(lambda: seat.bench.composer.text == "heyA")
        await seat.press("ctrl+c")
        await seat.sees("Cancelled.", within=seat.bench.chat)
        assert [call.state for call in seat.console.chat.conversation.transcript[-2:]] == ["cancelled"] * 2


async def test_retry_leaves_a_call_by_hand_running_and_a_waiting_message_comes_back_as_typed(sit):
    async with sit("First.", (HANG,)) as seat:
        await seat.say("hello")
        await seat.sees("First.")
        await seat.say("/wait")
        await seat.sees("counting")
        call = seat.console.chat.conversation.transcript[-1]
        await seat.press("ctrl+r")
        await seat.wait(lambda: len(seat.console.stand_in_model.requests) == 2)
        assert call.state == "running"
        await seat.say("//wipe is a word")
        await seat.sees("1 message waiting")
        await seat.press("escape")
        await seat.wait(lambda: seat.bench.composer.text == "//wipe is a word")
