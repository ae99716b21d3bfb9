import asyncio
import json
import os
import re
import stat
import struct
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.plugin_host.support import becomes, constant, is_gone, make_wheel, make_zip, own, reaches, result
from tests.support import tuiconsole, until, write
from tui_console.base.errors import UserError
from tui_console.plugin_host.discovery.origins import installed_folder
from tui_console.plugin_host.environments.dependencies import Dependencies
from tui_console.plugin_host.packages import archives
from tui_console.tools.events import Activity

NOTES = constant("Notes", "1")


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("notes.zip", ["notes.py"]),
        ("notes (1).zip", ["notes.py", "__MACOSX/._notes.py"]),
        ("Archive.zip", ["notes-main/notes.py", "__MACOSX/notes-main/._notes.py"]),
        ("notes-1.2.0.zip", ["wrap\\notes\\__init__.py"]),
        ("notes (2).zip", ["notes/a.py", "notes/b.py"]),
        ("notes.zip", ["__init__.py"]),
        ("notes.zip", ["plugin.py"]),
        ("notes-main.zip", ["notes-main/notes.py"]),
        ("notes-v2.1.zip", ["notes-v2.1/a.py", "notes-v2.1/b.py"]),
    ],
)
def test_a_zip_as_people_make_it_is_understood(name, files):
    assert archives.unpack_cached(make_zip(name, dict.fromkeys(files, NOTES))).name == "notes"


@pytest.mark.parametrize("spelling", ["données".encode(), "données".encode("cp437")])
def test_accented_names_survive_a_zip_that_does_not_state_their_encoding(spelling):
    path = make_zip("notes.zip", {"?" * len(spelling): ""})
    path.write_bytes(path.read_bytes().replace(b"?" * len(spelling), spelling))
    archives.extract(path, Path("out"))
    assert [file.name for file in Path("out").iterdir()] == ["données"]


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def bomb():
    """It claims 12 GB."""
    path = make_zip("bomb.zip", {f"{number}.py": "" for number in range(3)})
    sizes = re.compile(rb"(PK\x01\x02.{20}).{4}", re.DOTALL)
    path.write_bytes(sizes.sub(lambda match: match[1] + struct.pack("<I", 4_000_000_000), path.read_bytes()))
    return path


def test_a_zip_of_endless_entries_is_refused_before_they_are_read():
    start, entry, end = re.split(rb"(?=PK\x01\x02|PK\x05\x06)", make_zip("many.zip", {"a": ""}).read_bytes())
    index = entry * 100_000
    Path("many.zip").write_bytes(start + index + end[:12] + struct.pack("<I", len(index)) + end[16:])
    with pytest.raises(UserError, match="list of entries is over the limit of 4 MB"):
        archives.extract(Path("many.zip"), Path("out"))


async def test_installing_over_a_running_version_checks_the_new_one_first(open_console):
    console = await open_console(watch=True, only=["notes", "todo"])
    first = {"notes.py": NOTES + constant("Todo", "1"), "favicon.png": b"\x89PNG"}
    assert await console.plugins.install(make_zip("notes.zip", first)) == ["notes", "todo"]
    assert [source.icon.data for source in own(console).values()] == ["iVBORw=="] * 2
    installed = (installed_folder() / "notes.zip").read_bytes()

    refused = {
        "notes.py:3: ZeroDivisionError": {"notes.py": constant("Notes", "2", "1 / 0")},
        "points outside": {"notes.py": NOTES, "../escaped.py": ""},
        "is a link": {"notes.py": NOTES, link("secret"): "notes.py"},
        "could be a.py or b.py": {"a.py": NOTES, "b.py": NOTES},
        "no Python module": {"notes.txt": ""},
    }
    for cause, files in refused.items():
        with pytest.raises(UserError, match=cause):
            await console.plugins.install(make_zip("notes.zip", files))
    with pytest.raises(UserError, match="the limit is 500 MB"):
        await console.plugins.install(bomb())
    hangs = constant("Notes", "2", "os.mkdir('checking'); time.sleep(60)")
    halfway = asyncio.create_task(console.plugins.install(make_zip("notes.zip", {"notes.py": hangs})))
    await until(Path("checking").exists)
    assert (installed_folder() / "notes.zip").read_bytes() == installed
    halfway.cancel()
    await asyncio.wait([halfway])
    assert [path.read_bytes() for path in installed_folder().iterdir()] == [installed]
    assert await result(console, "notes.get") == "1"

    other = await open_console(only=["none"])
    await other.plugins.install(make_zip("notes (1).zip", {"notes.py": constant("Notes", "2") + constant("Todo", "2")}))
    await becomes(console, "notes.get", "2")

    with pytest.raises(UserError, match="Did you mean 'notes'"):
        await console.plugins.remove("note")
    await console.plugins.remove("todo")
    assert own(console) == {}


async def test_an_install_that_is_killed_leaves_the_old_version_and_no_process(open_console):
    console = await open_console(only=["notes"])
    await console.plugins.install(make_zip("notes.zip", {"notes.py": NOTES}))
    installed = (installed_folder() / "notes.zip").read_bytes()

    hangs = constant("Notes", "2", "os.mkdir(f'trial-{os.getpid()}'); time.sleep(60)")
    command = [sys.executable, "-m", "tui_console", "plugin", "install", make_zip("notes.zip", {"notes.py": hangs})]
    with subprocess.Popen(command) as installer:
        try:
            [trial] = await until(lambda: list(Path().glob("trial-*")))
        finally:
            installer.kill()
    await until(lambda: is_gone(int(trial.name.removeprefix("trial-"))))
    assert [path.read_bytes() for path in installed_folder().iterdir()] == [installed]
    assert await result(await open_console(only=["notes"]), "notes.get") == "1"

    [draft] = installed_folder().parent.glob(".installing-*")
    os.utime(draft, (0, 0))
    await console.plugins.install(make_zip("notes.zip", {"notes.py": constant("Notes", "3")}))
    assert (await result(console, "notes.get"), draft.exists()) == ("3", False)


@given(
    name=st.lists(st.sampled_from(["..", ".", "", "a", "C:", ".. ", "b.py"]), min_size=1).map("/".join),
    slash=st.sampled_from("/\\"),
)
def test_no_entry_is_written_outside_its_folder(tmp_path_factory, name, slash):
    root = tmp_path_factory.mktemp("zip")
    archive, folder = make_zip(root / "x.zip", {(name or "a").replace("/", slash): "x"}), root / "1/2/3/out"
    try:
        archives.extract(archive, folder)
    except UserError:
        assert not folder.exists()
    assert all(path.is_relative_to(folder) for path in root.rglob("*") if path.is_file() and path != archive)


async def test_packing_takes_what_the_plugin_needs_and_nothing_private(open_console):
    console = await open_console(only=["none"])
    plugins = console.plugins
    write("plugins/prices.csv", "")
    write("plugins/notes.py", constant("Notes", "open('prices.csv')", "import common, secrets, redis"))
    for name in ("secrets.py", "secrets/token.txt", "redis/dump.rdb", "deeper.py"):
        write(f"plugins/{name}", "")
    for name in ("plugins/common.py", "shop/shop.py"):
        write(name, constant("Shop", "1", "from deeper import x"))
    for name in ("plugins/deeper/__init__.py", "plugins/other.py", "shop/data.csv", "shop/.env", "shop/config.toml"):
        write(name, "")

    archive = await plugins.pack("notes")
    assert zipfile.ZipFile(archive).namelist() == ["common.py", "deeper/__init__.py", "notes.py"]
    assert any("the code names it: prices.csv." in getattr(event, "text", "") for event in console.seen)
    assert zipfile.ZipFile(await plugins.pack("shop")).namelist() == ["shop/data.csv", "shop/shop.py"]
    before = archive.read_bytes()
    Path("plugins/notes.py").touch()
    assert (await plugins.pack("plugins/notes.py")).read_bytes() == before

    write("plugins/common.py", "def (")
    with pytest.raises(UserError, match=r"common\.py:1: invalid syntax"):
        await plugins.pack("plugins/notes.py")
    assert archive.read_bytes() == before


async def test_two_plugins_get_their_own_versions_of_a_library(open_console, monkeypatch, tmp_path):
    for version in ("1.0", "2.0"):
        make_wheel(tmp_path / "index", version)
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "index"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    block = '# /// script\n# dependencies = ["tinylib=={}", "tuiconsole"]\n# ///\n'
    write("plugins/old.py", block.format("1.0") + constant("Old", "tinylib.VERSION", "import tinylib"))
    write("plugins/absent.py", block.format("9.0") + constant("Absent", "1"))
    write("plugins/new/new.py", constant("New", "tinylib.VERSION", "import tinylib"))
    write("plugins/new/requirements.txt", "tuiconsole\ntinylib>1")
    console = await open_console(only=["old", "new", "absent"])
    assert [await result(console, f"{name}.get") for name in ("old", "new")] == ["1.0", "2.0"]
    assert re.search(
        r"absent.py:1: its dependencies could not be installed.*tinylib", str(own(console)["absent"].failure)
    )
    assert any(isinstance(event, Activity) and "tinylib" in event.text for event in console.seen)


async def test_a_package_with_its_wheels_installs_offline(open_console, monkeypatch, tmp_path):
    monkeypatch.setenv("UV_OFFLINE", "1")
    wheel = make_wheel(tmp_path, "3.0")
    files = {"notes.py": constant("Notes", "tinylib.VERSION", "import tinylib"), "requirements.txt": "tinylib"}
    console = await open_console(only=["notes"])
    await console.plugins.install(make_zip("notes.zip", files | {f"wheels/{wheel.name}": wheel.read_bytes()}))
    assert await result(console, "notes.get") == "3.0"


async def test_a_trusted_folders_venv_is_used_and_left_as_it_was(open_console):
    venv.create(".venv", symlinks=sys.platform != "win32")
    site = next(Path(".venv").rglob("site-packages"))
    write(site / "theirs.py", "VALUE = 'theirs'")
    write(
        "plugins/notes.py",
        constant(
            "Notes", "[theirs.VALUE, bool(util.find_spec('textual'))]", "import theirs; from importlib import util"
        ),
    )
    assert await result(await open_console(only=["notes"]), "notes.get") == '["theirs", false]'
    assert {path.name for path in site.iterdir()} <= {"theirs.py", "__pycache__"}

    untrusted = await open_console(trust=False, plugins=["plugins/notes.py"], only=["notes"])
    assert "No module named 'theirs'" in own(untrusted)["notes"].failure.message


async def test_a_process_pool_works_in_an_environment_without_tuiconsole(open_console):
    venv.create(".venv", symlinks=sys.platform != "win32")
    imports = "import multiprocessing, concurrent.futures as futures\ndef seven(): return 7"
    pool = "futures.ProcessPoolExecutor(1, multiprocessing.get_context('spawn'))"  # the default on macOS and Windows
    write("plugins/notes.py", constant("Notes", f"{pool}.submit(seven).result()", imports))
    assert await result(await open_console(only=["notes"]), "notes.get") == "7"


async def test_an_open_console_picks_up_a_new_plugin_in_an_empty_folder(open_console):
    console = await open_console(watch=True, trust=False, only=["my_notes"])
    done = tuiconsole("plugin", "new", "my-notes", "--json")
    assert (Path(json.loads(done.stdout)["path"]).name, "now trusted" in done.stderr) == ("my_notes.py", True)
    await reaches(console, "my_notes", "ready")
    for name, cause in [("MyNotesPlugin", "exists already"), ("../x", "cannot name"), ("console", "is taken")]:
        with pytest.raises(UserError, match=cause):
            await console.plugins.new(name)


async def test_a_new_plugin_does_not_make_somebody_elses_folder_trusted(open_console):
    write(".env", "OPENAI_API_BASE=http://127.0.0.1:1")
    console = await open_console(trust=False, only=["notes"])
    await console.plugins.new("notes")
    await until(lambda: any("--trust" in getattr(event, "text", "") for event in console.seen))
    assert (console.config.trusted, own(console)) == (False, {})


@pytest.mark.parametrize("line", ["-r ../base.txt", "--requirement=../base.txt  # shared"])
def test_a_change_in_an_included_requirements_file_needs_another_environment(line):
    needs = Dependencies(requirements=write("plugins/requirements.txt", line).absolute())
    write("base.txt", "-c pins.txt\n-r base.txt")
    digests = {write("pins.txt", f"tinylib=={version}") and needs.digest() for version in (1, 2)}
    assert len(digests) == 2


def test_a_zip_of_a_packages_contents_is_named_after_the_zip():
    [target] = archives.unpack_cached(make_zip("lookup (1).zip", {"__init__.py": "def fetch(): ..."})).targets
    assert target.name_of("") == "lookup"


def test_a_packed_folder_takes_along_the_requirements_beside_it():
    write("plugins/kit/__init__.py", constant("Kit", 1))
    write("plugins/requirements.txt", "tinylib")
    assert tuiconsole("plugin", "pack", "plugins/kit").returncode == 0
    [target] = archives.unpack_cached(Path("kit.zip")).targets
    assert target.find("requirements.txt").read_text() == "tinylib"


async def test_a_package_with_a_server_object_is_tried_like_any_other(open_console):
    console = await open_console(only=["none"])
    server = "from mcp.server import MCPServer\nmcp = MCPServer('crm')\n"
    with pytest.raises(UserError, match=r"crm\.py:3: ZeroDivisionError"):
        await console.plugins.install(make_zip("crm.zip", {"crm.py": f"{server}1 / 0"}))
    assert await console.plugins.install(make_zip("crm.zip", {"crm.py": server})) == ["crm"]
