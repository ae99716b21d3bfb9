import os
import sys
from pathlib import Path

import pytest

from tests.plugin_host.support import error, result
from tests.support import ScriptedUser, write


async def test_reading_is_free_inside_the_folder_and_asks_for_anything_private(open_console, tmp_path):
    user = ScriptedUser("no")
    write("config.toml", "[console]")
    console = await open_console(user, only=["files"])
    Path("notes.txt").write_bytes("é\r\nb\r".encode("utf-8-sig"))
    assert (await result(console, "read_file", path="sub/../notes.txt"), user.asked) == ("é\nb\n", [])

    private = [write(tmp_path / "outside.txt", "x"), "../outside.txt", write(".git/config", "x"), "config.toml"]
    if sys.platform != "win32":
        Path("link.txt").symlink_to(tmp_path / "outside.txt")
        private.append("link.txt")
    for path in private:
        assert "did not allow" in await error(console, "read_file", path=str(path))
    assert len(user.asked) == len(private)
    user.answer = "once"
    assert await result(console, "read_file", path="../outside.txt") == "x"

    Path("old.txt").write_bytes("é".encode("cp1252"))
    Path("wide.txt").write_bytes("a".encode("utf-16-le"))
    with Path("huge.txt").open("wb") as huge:
        huge.truncate(11 * 2**20)
    causes = {
        "old.txt": "UTF-8",
        "wide.txt": "UTF-8",
        "huge.txt": "limit of 10 MB",
        ".": "a folder",
        "no.txt": "No such",
        "x" * 300: "x: ",
    }
    for path, cause in causes.items():
        assert cause in await error(console, "read_file", path=path)


async def test_writing_asks_and_replaces_and_always_never_covers_the_consoles_own_files(open_console):
    user = ScriptedUser("no")
    console = await open_console(user, watch=True, only=["files"])
    assert "did not allow" in await error(console, "write_file", path="a/todo.txt", text="one")
    assert not Path("a").exists()

    user.answer = "always"
    await result(console, "write_file", path="a/todo.txt", text="one")
    user.answer, user.asked = "no", []
    await result(console, "write_file", path="a/todo.txt", text="two")
    await result(console, "write_file", path="a/todo.txt", text="\nthree", append=True)
    assert (Path("a/todo.txt").read_bytes(), [path.name for path in Path("a").iterdir()]) == (
        b"two\nthree",
        ["todo.txt"],
    )
    assert user.asked == []

    for path in ("config.toml", "Config.TOML", ".env", "plugins/new.py", ".venv/x.pth", str(console.config.path)):
        assert "the console's own" in await error(console, "write_file", path=path, text="x")
        assert not Path(path).exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs modes and named pipes")
async def test_a_write_keeps_the_mode_and_a_pipe_is_never_opened(open_console):
    console = await open_console(ScriptedUser("once"), only=["files"])
    write("run.sh", "old").chmod(0o750)
    await result(console, "write_file", path="run.sh", text="new")
    assert Path("run.sh").stat().st_mode & 0o777 == 0o750
    os.mkfifo("pipe")
    assert "not a regular file" in await error(console, "read_file", path="pipe")
    assert "not a regular file" in await error(console, "write_file", path="pipe", text="x")


async def test_utf_16_is_read_and_appending_never_mixes_encodings_or_line_ends(open_console):
    console = await open_console(ScriptedUser("once"), only=["files"])
    for encoding in ("utf-16-le", "utf-16-be", "utf-8"):
        Path("wide.txt").write_bytes("\ufeffé\r\n".encode(encoding))
        await result(console, "write_file", path="wide.txt", text="ü\n", append=True)
        assert Path("wide.txt").read_bytes() == "\ufeffé\r\nü\r\n".encode(encoding)
        assert await result(console, "read_file", path="wide.txt") == "é\nü\n"

    old = ("a" * 100_000 + "é").encode("latin-1")
    Path("old.txt").write_bytes(old)
    assert "mix two encodings" in await error(console, "write_file", path="old.txt", text="ü", append=True)
    await result(console, "write_file", path="old.txt", text="!", append=True)
    assert Path("old.txt").read_bytes() == old + b"!"


async def test_a_file_that_is_named_like_a_store_of_keys_asks_and_its_look_alikes_do_not(open_console):
    user = ScriptedUser("no")
    console = await open_console(user, only=["files"])
    private = "prod.env server.key tls/Cert.PEM id_ed25519 prod.env.bak credentials.json secrets/db terraform.tfvars"
    for path in [*private.split(), "client_secret_1.json", "passwords.csv", "env.production", "store.p12"]:
        assert "it may hold keys" in await error(console, "read_file", path=str(write(path, "x")))
    for path in ["environment.yml", "keys.md", "secrets.py", "tokenizer.json", "id_rsa.pub", "monkey", "env.py"]:
        assert await result(console, "read_file", path=str(write(path, "x"))) == "x"


async def test_a_write_shows_through_a_hard_link(open_console):
    console = await open_console(ScriptedUser("once"), only=["files"])
    Path("twin.txt").hardlink_to(write("one.txt", "a longer text"))
    await result(console, "write_file", path="one.txt", text="new")
    assert Path("twin.txt").read_text() == "new"


async def test_appending_loses_nothing_that_another_writer_adds(open_console):
    console = await open_console(ScriptedUser("once"), only=["files"])
    with Path("app.log").open("a") as other:
        await result(console, "write_file", path="app.log", text="ours ", append=True)
        other.write("theirs")
    assert Path("app.log").read_text() == "ours theirs"
