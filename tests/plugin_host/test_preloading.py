"""A spare imports a plugin's libraries ahead of the next save, and must never change what the plugin sees."""

import sys

import pytest

from tests.plugin_host.support import becomes, constant, result
from tests.support import until, write
from tui_console.plugin_host import worker_service

LIBRARY = """
    import importlib, os
    PID, MODE = os.getpid(), os.environ.get("SHADE", "plain")
    for number in range(150):
        importlib.import_module(f"biglib.part{number}")
"""


@pytest.fixture
async def console(open_console, monkeypatch, tmp_path):
    monkeypatch.setattr(worker_service, "SETTLING", 0)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    write(tmp_path / "site-packages/biglib/__init__.py", LIBRARY)
    for number in range(150):
        write(tmp_path / f"site-packages/biglib/part{number}.py", "")
    write("plugins/helper.py", "WORD = 'first'")
    write("plugins/shop.py", constant("Shop", "[helper.WORD, biglib.PID == os.getpid()]", "import biglib, helper"))
    console = await open_console(watch=True, only=["shop"])
    assert await result(console, "get") == '["first", true]'
    [service] = [service for service in console.sources.services.values() if service.sources[0].name == "shop"]
    await until(lambda: "biglib" in str(service.recipe.env))
    return console


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the spare is the worker's own process")
async def test_a_save_finds_the_libraries_imported_and_the_authors_modules_not(console):
    write("plugins/helper.py", "WORD = 'second'")
    await becomes(console, "get", '["second", false]')


async def test_a_variable_that_is_set_before_an_import_reaches_the_library(console):
    write("plugins/shop.py", constant("Shop", "biglib.MODE", "os.environ['SHADE'] = 'dark'\nimport biglib"))
    await becomes(console, "get", "dark")
