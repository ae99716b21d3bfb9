import asyncio
import re
from pathlib import Path

from tests.plugin_host.support import error, result
from tests.support import ScriptedUser, until, write
from tui_console.models.protocol import ModelError
from tui_console.tools.messages import Message, Reply

CODE = "```python\n" + "keep = 'this'\n\n" * 20 + "```\n"
LAYOUT = "# {}\n\n\n{}\n\n" + CODE + "\n- {}\n\n  ~~~\n  nested code\n  ~~~\n\n{}\n\n    indented code\n\n"
PROSE = ["Title", "A sentence of some length. " * 20 + "\nA second line.", "an item", "The end"]


class Shouter:
    """Translates into capitals."""

    name = "shouter"

    def __init__(self):
        self.waiting, self.go, self.fails = 0, asyncio.Event(), False

    async def reply(self, request, emit):
        self.waiting += 1
        try:
            await self.go.wait()
        finally:
            self.waiting -= 1
        if self.fails:
            raise ModelError("Rate limit reached")
        assert "German" in request.system
        return Reply(Message("assistant", request.messages[-1].text.upper() + "\n"))


async def test_a_file_is_translated_in_concurrent_parts_and_only_ever_written_whole(open_console):
    write("config.toml", "[plugins.translation]\nconfig = { chunk_characters = 100 }")
    user = ScriptedUser("once")
    console = await open_console(user, only=["translation"])
    model = console.stand_in_model = Shouter()
    Path("in.md").write_bytes(LAYOUT.format(*PROSE).replace("\n", "\r\n").encode())
    target = write("out.md", "earlier")
    arguments = {"source": "in.md", "target": "out.md", "language": "German"}

    running = asyncio.create_task(console.toolbox.call("translate_file", arguments))
    await until(lambda: model.waiting == 4)
    running.cancel()
    await until(lambda: model.waiting == 0)
    model.go.set()
    model.fails = True
    assert await error(console, "translate_file", **arguments) == "Rate limit reached"
    assert target.read_text() == "earlier"

    model.fails, user.asked = False, []
    call = await console.toolbox.call("translate_file", arguments)
    assert target.read_bytes().decode() == LAYOUT.format(*map(str.upper, PROSE)).replace("\n", "\r\n")
    assert call.progress.done == call.progress.total > 4
    assert len(user.asked) == 1
    assert await result(console, "translate_text", text="good day", language="German") == "GOOD DAY"

    user.answer = "no"
    write(".private.md", "x")
    assert "(hidden) and create" in await error(
        console, "translate_file", source=".private.md", target="b", language="x"
    )


async def test_with_the_builtin_model_it_says_that_it_needs_a_language_model(open_console):
    user = ScriptedUser("no")
    console = await open_console(user, only=["translation"], model="builtin")
    write("in.md", "Hello")
    assert "needs a language model" in await error(console, "translate_text", text="Hello", language="German")
    assert "needs a language model" in await error(console, "translate_file", source="in.md", target="b", language="x")
    assert user.asked == []


async def test_what_is_no_prose_stays_and_a_secret_is_not_lost(open_console, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "made-up-12345")
    console = await open_console(ScriptedUser("once"), only=["translation"])
    console.stand_in_model = Shouter()
    console.stand_in_model.go.set()
    page = "---\nslug: a-page\n---\n{}\n\n<pre>\ncode\n</pre>\n"

    for name, text, expected in (("a.md", page.format("hi"), page.format("HI")), ("a.txt", "    hi\n", "    HI\n")):
        path = Path(name)
        path.write_text(text)
        await result(console, "translate_file", source=name, target=name, language="German")
        assert path.read_text() == expected

    path.write_text("Use made-up-12345.")
    assert "would be lost" in await error(console, "translate_file", source=name, target=name, language="German")
    assert path.read_text() == "Use made-up-12345."


GUIDE = "# Setup\n\nRun `make all`, then read [the guide](docs/guide.md) or https://example.org/help.\n\n- one\n- two"
GERMAN = (
    "# Aufbau\n\nLies nach `make all` [die Anleitung](docs/guide.md) oder https://example.org/help!\n\n- eins\n- zwei"
)


class Scripted:
    name = "scripted"

    def __init__(self, *answers):
        self.answers, self.systems = list(answers), []

    async def reply(self, request, emit):
        self.systems.append(request.system)
        return Reply(Message("assistant", self.answers.pop(0)))


async def test_a_translation_that_loses_structure_is_tried_again_and_then_fails(open_console):
    console = await open_console(ScriptedUser("once"), only=["translation"])
    arguments = {"source": "in.md", "target": "out.md", "language": "German"}
    verse = "Roses are red\nViolets are blue\nSugar is sweet\nAnd so are you"
    cases = [
        (GUIDE, "Hier ist die Übersetzung.", "it has 1 × paragraph"),
        (GUIDE, f"Gern:\n\n{GERMAN}", "4 × paragraph"),
        (GUIDE, GERMAN.replace("make all", "mach alles"), "altered `make all`"),
        (GUIDE, GERMAN.replace("help", "hilfe"), "altered https://example.org/help"),
        (GUIDE, GERMAN.replace("guide.md", "anleitung.md"), "altered docs/guide.md"),
        (GUIDE, "", "it has nothing"),
        ("A long sentence goes on here. " * 10, "Ein Satz.", "became one of 9"),
        (verse, "Rosen sind rot, Veilchen sind blau, Zucker ist süß", "joined lines"),
    ]
    for source, answer, cause in cases:
        write("in.md", source)
        console.stand_in_model = Scripted(answer, answer, answer)
        assert re.search(f"line 1 was refused 3 times.*({cause})", await error(console, "translate_file", **arguments))
        assert not Path("out.md").exists()

    write("in.md", GUIDE)
    model = console.stand_in_model = Scripted(GERMAN.replace("`", ""), GERMAN)
    await result(console, "translate_file", **arguments)
    assert Path("out.md").read_text() == GERMAN
    assert "altered `make all`" in model.systems[1]
