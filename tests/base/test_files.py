import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import write
from tui_console.base.files import Memory, read_text, replace_content, write_atomic

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links, owners and limits")


def with_a_full_disk(code, room=0):
    """Run Python where no file can grow past `room` bytes."""
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))\n"
    return subprocess.run([sys.executable, "-B", "-c", limit + code], capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_says_the_encoding(encoding):
    Path("a").write_bytes("\ufeffé€".encode(encoding))
    assert read_text(Path("a")) == "é€"


@posix_only
@pytest.mark.parametrize("text", ["", "new", "much longer than before"])
def test_links_of_both_kinds_and_the_mode_survive_a_save(text):
    real = write("real", "the old text")
    real.chmod(0o640)
    Path("soft").symlink_to(real)
    write_atomic(Path("soft"), "first save")
    Path("hard").hardlink_to(real)
    write_atomic(Path("soft"), text)
    assert (Path("hard").read_text(), Path("soft").is_symlink(), real.stat().st_mode & 0o777) == (text, True, 0o640)
    assert sorted(path.name for path in Path().iterdir()) == ["hard", "real", "soft"]


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_file_keeps_its_owner():
    path = write("theirs", "old")
    os.chown(path, 4321, 4321)
    replace_content(path, b"new text")
    assert (path.read_text(), path.stat().st_uid, path.stat().st_gid) == ("new text", 4321, 4321)


@posix_only
def test_a_full_disk_leaves_each_file_as_it_was():
    write("plain", "old")
    Path("twin").hardlink_to(write("linked", "old"))
    code = """
from pathlib import Path
from tui_console.base.files import *
for save in (lambda: write_atomic(Path("plain"), "n" * 99), lambda: write_atomic(Path("linked"), "n" * 99),
             lambda: append(Path("plain"), b"n" * 99), lambda: Memory("m").set("a", "n" * 99)):
    try:
        save()
    except (UserError, OSError) as error:
        print(type(error).__name__, error)
"""
    plain, linked, appended, memory = with_a_full_disk(code, room=10).stdout.splitlines()
    assert (plain, linked) == tuple(f"UserError {n}: cannot be saved: File too large" for n in ("plain", "linked"))
    assert appended.startswith("OSError") and memory.startswith("UserError") and "m.json: cannot be saved" in memory
    assert {path.name: path.read_text() for path in Path().iterdir()} == dict.fromkeys(
        ("plain", "linked", "twin"), "old"
    )


def test_consoles_that_update_one_value_at_once_lose_nothing():
    code = (
        "import sys; from tui_console.base.files import Memory\n"
        "for n in range(15): Memory('inputs').update('past', lambda past: [*past, f'{sys.argv[1]}{n}'], [])"
    )
    for console in [subprocess.Popen([sys.executable, "-c", code, name]) for name in "ab"]:
        assert console.wait(60) == 0
    assert sorted(json.loads(Memory("inputs").path.read_text())["past"]) == sorted(
        f"{name}{n}" for name in "ab" for n in range(15)
    )


def test_base_imports_no_heavy_library():
    code = """
import importlib, pkgutil, sys, tui_console.base as base
for module in pkgutil.iter_modules(base.__path__):
    importlib.import_module(f"tui_console.base.{module.name}")
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pydantic", "httpx2", "watchfiles", "filelock"} & set(loaded)
