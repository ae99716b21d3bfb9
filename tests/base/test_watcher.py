import shutil

import pytest

from tests.support import until, write
from tui_console.base.watcher import Watcher


@pytest.fixture
async def watcher():
    watcher = Watcher(enabled=True)
    yield watcher
    await watcher.close()


async def test_a_save_by_rename_is_seen_and_a_neighbour_is_not(watcher, folder):
    path, seen = write(folder / "a.py", "1"), []
    watcher.watch("a", [path], seen.append)
    write("b.py", "1")
    write("draft", "2").replace(path)
    await until(lambda: seen)
    assert seen[0] == {path}


async def test_a_folder_is_followed_from_before_it_exists_and_after_it_is_made_again(watcher, folder):
    seen = set()
    watcher.watch("a", [folder / "x" / "plugins"], seen.update)
    for name in ("one.py", "two.py"):
        path = write(folder / "x" / "plugins" / "deep" / name, "1")
        await until(lambda path=path: path in seen)
        seen.clear()
        shutil.rmtree(folder / "x")
        await until(lambda path=path: path in seen)
    assert seen == {path}
