import asyncio
import os
from pathlib import Path

import psutil
import pytest

from tests.plugin_host.support import becomes, constant, error, is_gone, own, plugin, reaches, result
from tests.support import until, write
from tui_console.plugin_host import worker_pool


@pytest.mark.parametrize("can_fork", {worker_pool.CAN_FORK, False})
async def test_every_kind_of_save_runs_the_new_code(open_console, monkeypatch, can_fork):
    monkeypatch.setattr(worker_pool, "CAN_FORK", can_fork)
    helper = write("plugins/common.py", "VALUE = 1")
    main = write("plugins/shop.py", constant("Shop", "common.VALUE", "import common"))
    console = await open_console(watch=True, only=["shop"])
    assert await result(console, "shop.get") == "1"

    saved = helper.stat()
    helper.write_text("VALUE = 2")
    os.utime(helper, ns=(saved.st_atime_ns, saved.st_mtime_ns + 1))  # the same size, in the same second
    await becomes(console, "shop.get", "2")

    write("plugins/.shop.swap", constant("Shop", "'renamed'")).replace(main)
    await becomes(console, "shop.get", "renamed")


async def test_a_broken_save_shows_its_line_and_the_next_good_one_recovers(open_console, caplog):
    path = write("plugins/shop.py", constant("Shop", "1"))
    console = await open_console(watch=True, only=["shop"])

    path.write_text(constant("Shop", "1").replace("class ", "clas "))
    shop = await reaches(console, "shop", "failed")
    assert (Path(shop.failure.location.path).name, shop.failure.location.line) == ("shop.py", 4)
    assert "SyntaxError" in await error(console, "shop.get")
    assert "shop.py:4: SyntaxError" in caplog.text

    changes = []
    console.events.subscribe(lambda _: changes.append(shop.change))
    path.write_text(constant("Shop", "prices.APPLE", "import prices").replace("get", "price"))
    await until(lambda: shop.failure and "No module named 'prices'" in shop.failure.message)
    write("plugins/prices.py", "APPLE = 3")
    await becomes(console, "shop.price", "3")
    assert "added price; removed get" in changes


async def test_a_module_imported_during_a_call_or_from_elsewhere_is_watched(open_console):
    library = write("src/my_pkg/rates.py", "RATE = 1")
    write("src/my_pkg/__init__.py", "")
    write("src/my_pkg/queries.py", "def rate():\n    from . import rates\n    return rates.RATE")
    console = await open_console(watch=True, plugins=["my_pkg.queries:rate"], only=["queries"])
    assert await result(console, "queries.rate") == "1"
    library.write_text("RATE = 2")
    await becomes(console, "queries.rate", "2")


async def test_plugins_come_go_and_are_renamed_while_the_others_keep_their_state(open_console):
    write("plugins/steady.py", constant("Steady", "os.getpid()"))
    console = await open_console(watch=True)
    steady = await result(console, "steady.get")

    path = write("plugins/shop.py", constant("Shop", "os.getpid()"))
    await reaches(console, "shop", "ready")
    path.write_text(constant("Store", "os.getpid()") + constant("Till", "2"))
    await becomes(console, "till.get", "2")
    assert set(own(console)) == {"steady", "store", "till"}

    pid = int(await result(console, "store.get"))
    path.unlink()
    await until(lambda: set(own(console)) == {"steady"} and is_gone(pid))
    assert await result(console, "steady.get") == steady


async def test_a_call_under_way_ends_on_the_old_code(open_console):
    body = """
        class SlowPlugin:
            @tool
            def wait(self):
                print("begun")
                while not os.path.exists("go"):
                    time.sleep(0.01)
                return "old"
    """
    path = plugin("plugins/slow.py", body)
    console = await open_console(watch=True, only=["slow"])
    call = console.toolbox.begin("slow.wait", {})
    running = asyncio.create_task(console.toolbox.run(call))
    await until(lambda: call.logs)

    path.write_text(constant("Slow", "'new'"))
    await becomes(console, "slow.get", "new")
    write("go", "")
    assert (await running).result.text == "old"


async def test_saving_the_config_reloads_switches_off_and_reports_mistakes(open_console):
    console = await open_console(watch=True, only=["notes"], config=write("config.toml", "[console]"))
    await console.plugins.new("notes")
    assert await result(console, "greet", name="Ada") == "Hello, Ada!"
    notes = console.toolbox.sources["notes"]

    write("config.toml", "[plugins.notes]\nconfig = { greeting = 'Hi' }")
    await until(lambda: notes.facts.get("config") == {"greeting": "Hi"})
    assert await result(console, "greet", name="Ada") == "Hi, Ada!"

    write("config.toml", "# mine\n[plugins.notes]\nconfig = { greting = 'Hi' }")
    await reaches(console, "notes", "failed")
    assert str(notes.failure).endswith(
        "config.toml:2: plugins.notes.config: unknown key 'greting'. Did you mean 'greeting'?"
    )

    write("config.toml", "[plugins.notes]\nenabled = false")
    await reaches(console, "notes", "off")
    console.toggle(notes)
    assert await result(console, "notes.greet", name="Ada") == "Hello, Ada!"


async def test_on_screen_the_bundled_plugins_hold_no_process_until_one_is_called(open_console):
    console = await open_console(watch=True, only=["system"])
    system = await reaches(console, "system", "ready")
    await system.worker.ended
    await until(lambda: not any("boot.py" in " ".join(child.cmdline()) for child in living_children()))
    assert system.state == "ready"
    assert await result(console, "get_time")
    worker = system.worker
    assert await result(console, "get_time")
    assert (system.worker, worker.is_open, system.change) == (worker, True, "")


def living_children():
    return [child for child in psutil.Process().children() if not is_gone(child.pid)]
