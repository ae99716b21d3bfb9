import functools
import hashlib
import http.server
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.plugin_host.support import constant, error, make_zip, own, plugin, result
from tests.support import ScriptedUser, tuiconsole, write
from tui_console.plugin_host.discovery.targets import reference_to
from tui_console.tools.events import Notice


def notices(console):
    return "\n".join(event.text for event in console.seen if isinstance(event, Notice))


async def test_plugins_come_from_files_folders_zips_classes_and_entry_points(open_console, monkeypatch, tmp_path):
    for name in "ab":
        write(f"plugins/{name}/common.py", f"VALUE = {name!r}")
        write(f"plugins/{name}/main.py", constant(name.upper(), "common.VALUE", "import common"))
    write("plugins/calendar.py", constant("Calendar", "calendar.month_abbr[1]", "import calendar"))
    write("plugins/psutil.py", constant("Wrapper", "psutil.Process.__name__", "import psutil"))
    write("plugins/deep/__init__.py", "VALUE = 'deep'")
    write("plugins/deep/inner.py", constant("Deep", "VALUE", "from . import VALUE"))
    write("plugins/helper.py", "def not_a_tool(): ...")
    Path("plugins/my-windows.py").write_bytes(constant("Windows", "'é'").replace("\n", "\r\n").encode("utf-8-sig"))
    make_zip("plugins/zipped.zip", {"zipped.py": constant("Zipped", "'zipped'")})
    write("lib/my_pkg.py", constant("Picked", "'picked'") + constant("Unpicked", "1"))
    write("elsewhere/filed.py", constant("Filed", "'filed'"))
    write(tmp_path / "site/pointed.py", constant("Pointed", "'pointed'"))
    write(tmp_path / "site/pointed-1.dist-info/METADATA", "Name: pointed\nVersion: 1")
    write(tmp_path / "site/pointed-1.dist-info/entry_points.txt", "[tuiconsole.plugins]\nx = pointed:PointedPlugin")
    monkeypatch.syspath_prepend(tmp_path / "site")
    write("config.toml", "[plugins.picked]\nclass = 'lib.my_pkg:PickedPlugin'\n[plugins.x]\npath = 'elsewhere'")

    console = await open_console(plugins=["plugins/calendar.py"])
    results = {name: await result(console, f"{name}.get") for name in own(console)}
    plain = ["a", "b", "deep", "zipped", "picked", "filed", "pointed"]
    assert results == {"calendar": "Jan", "windows": "é", "wrapper": "Process"} | {name: name for name in plain}


async def test_equal_names_never_collide_silently(open_console):
    write("plugins/one.py", constant("Shop", "1"))
    write("plugins/two.py", constant("Shop", "2"))
    write("plugins/mine.py", constant("Weather", "3") + constant("Console", "4"))
    console = await open_console()
    assert [await result(console, f"{name}.get") for name in ("shop", "shop_2", "weather", "console_2")] == list("1234")
    assert "two.py is called 'shop_2'" in notices(console)
    assert "weather: It is used in place of the bundled plugin" in notices(console)


async def test_plain_functions_need_no_wrapper_but_a_models_call_asks_first(open_console):
    source = """
        import sqlite3
        from os.path import join

        def find_order(number: int) -> dict:
            "Find an order."
            return {"number": number}

        def migrate(database: sqlite3.Connection): ...
        def _private(): ...

        if __name__ == "__main__":
            raise SystemExit
    """
    write("queries.py", source)
    user = ScriptedUser("no")
    console = await open_console(user, plugins=["queries.py"], only=["queries"], trust=False)
    queries = console.toolbox.sources["queries"]
    assert [tool.name for tool in queries.tools] == ["find_order"]
    assert "migrate: parameter 'database'" in queries.facts["skipped"][0]
    assert await result(console, "find_order", number=7) == '{"number": 7}'
    call = await console.toolbox.run(console.toolbox.begin("find_order", {"number": 7}, by_model=True))
    assert (call.state, user.asked) == ("denied", ["queries.find_order"])


async def test_an_untrusted_folders_plugins_do_not_run_and_the_user_hears_why(open_console):
    write("plugins/shop.py", constant("Shop", "1", "os.mkdir('ran')"))
    console = await open_console(trust=False, only=["shop"])
    assert (own(console), Path("ran").exists()) == ({}, False)
    assert "--trust" in notices(console)


async def test_each_mistake_is_named_and_the_rest_still_starts(open_console):
    config = """
        [plugins.missing]
        path = "nowhere.py"
        [plugins.typo]
        pth = "shop.py"
        [plugins.wether]
        config = { units = "imperial" }
        [plugins.member]
        class = "lib:ShopPlugn"
        [plugins.python]
        path = "python.py"
        python = "no/such/python"
        [plugins.elsewhere]
        enabled = false
        config = { key = "${NOT_SET}" }
    """
    write("config.toml", config)
    write("lib.py", constant("Shop", "1"))
    write("python.py", constant("Python", "1"))
    write("plugins/corrupt.zip", "no")
    write("plugins/empty.py", "class EmptyPlugin:\n    def forgot(self): ...")
    write("plugins/block.py", "# /// script\n# dependencies = [oops]\n# ///\n" + constant("Block", "1"))
    write("plugins/fine.py", constant("Fine", "1"))
    console = await open_console()
    failures = {name: str(source.failure) for name, source in own(console).items() if source.failure}
    expected = {
        "missing": "config.toml:1: plugins.missing: " + str(Path("nowhere.py").absolute()) + " does not exist",
        "typo": "config.toml:3: plugins.typo: unknown key 'pth'. Did you mean 'path'?",
        "wether": "Did you mean 'weather'?",
        "shop_plugn": "defines no 'ShopPlugn'. Did you mean 'ShopPlugin'?",
        "python": "there is no Python interpreter at",
        "corrupt": "not a ZIP",
        "block": "block.py:1: the `# /// script` block is not TOML: Invalid value (at line 2",
    }
    assert failures.keys() == expected.keys()
    assert not {name: failures[name] for name, words in expected.items() if words not in failures[name]}
    assert (await result(console, "fine.get"), own(console)["elsewhere"].state) == ("1", "off")
    assert own(console)["empty"].facts["skipped"] == ["EmptyPlugin: it has no method marked with @tool."]


async def test_a_tool_that_a_decorator_hides_is_named(open_console):
    code = """
        from tui_console import tool

        def logged(function):
            return lambda *given, **named: function(*given, **named)

        class ShopPlugin:
            @logged
            @tool
            def hidden(self): ...

            @tool
            def shown(self): ...
    """
    console = await open_console(plugins=[str(write("shop.py", code))], only=["shop"])
    [reason] = own(console)["shop"].facts["skipped"]
    assert reason.startswith("hidden: the decorator above @tool hides it") and "functools.wraps" in reason


async def test_config_is_typed_checked_and_shown_without_secrets(open_console, monkeypatch):
    body = '''
        from pathlib import Path
        from pydantic import BaseModel, SecretStr

        class Limits(BaseModel):
            rows: int = 1

        class CrmPluginConfig(BaseModel):
            folder: Path = Path()
            login: SecretStr = SecretStr("")
            password: str = ""
            limits: Limits = Limits()

        class CrmPlugin:
            """Customers."""
            title = "CRM"

            def __init__(self, config: CrmPluginConfig):
                self.config = config

            @tool
            def get(self):
                keys = [os.environ.get(name) for name in ("OPENAI_API_KEY", "REGION")]
                return [self.config.folder, self.config.login.get_secret_value(), *keys]

            @tool
            def drop(self): ...
    '''
    plugin("settings/crm.py", body)
    config = """
        [plugins.nested]
        path = "crm.py"
        config = { limits = { row = 2 } }
        [plugins.crm]
        path = "crm.py"
        config = { folder = "data", login = "made-up-login", password = "short" }
        env = { REGION = "north" }
        [plugins.typed]
        path = "crm.py"
        config = { limits = { rows = "many" } }
    """
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-for-this-test")
    console = await open_console(config=write("settings/my.toml", config), only=["crm", "nested", "typed"])
    crm, nested, typed = (console.toolbox.sources[name] for name in ("crm", "nested", "typed"))
    assert json.loads(await result(console, "crm.get")) == [
        str(Path("settings/data").absolute()),
        "[secret]",
        None,
        "north",
    ]
    assert (crm.title, crm.description, crm.location.line) == ("CRM", "Customers.", 15)
    assert (crm.facts["config"]["login"], crm.facts["config"]["password"]) == ("**********", "[secret]")
    assert nested.failure.message == "plugins.nested.config.limits: unknown key 'row'. Did you mean 'rows'?"
    assert "plugins.typed.config: limits.rows: Input should be a valid integer" in typed.failure.message


async def test_a_class_written_for_semantic_kernel_loads_unchanged(open_console):
    source = '''
        from typing import Annotated

        def kernel_function(name, description):
            """Sets the attributes that Semantic Kernel's decorator does."""
            def mark(function):
                function.__kernel_function__ = True
                function.__kernel_function_name__, function.__kernel_function_description__ = name, description
                return function
            return mark

        class Lights:
            def __init__(self, room: str):
                self.room = room

            @kernel_function(name="switch", description="Switches a light")
            async def change_state(self, is_on: Annotated[bool, "On or off"]) -> Annotated[str, "The new state"]:
                return f"{self.room} {is_on}"
    '''
    write("plugins/lamps.py", source)
    write("config.toml", "[plugins.lights]\nconfig = { room = 'hall' }")
    console = await open_console(only=["lights"])
    (tool,) = console.toolbox.tools
    assert (tool.description, tool.schema["properties"]["is_on"]["description"]) == ("Switches a light", "On or off")
    assert await result(console, "lights.switch", is_on=True) == "hall True"


async def test_providers_fetch_plugins_and_a_wrong_checksum_runs_nothing(open_console, tmp_path):
    archive = make_zip(tmp_path / "served/remote.zip", {"remote.py": constant("Remote", "'remote'")})
    provider = f"""
        class Bucket:
            def __init__(self, name: str):
                self.name = name

            async def fetch(self, cache):
                (cache / self.name).write_text({constant("Provided", "'provided'")!r})
                return [cache / self.name]
    """
    write("bucket.py", provider)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=archive.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/remote.zip"
        config = f"""
            [plugins.remote]
            url = "{url}"
            sha256 = "{hashlib.sha256(archive.read_bytes()).hexdigest()}"
            [plugins.tampered]
            url = "{url}"
            sha256 = "{"0" * 64}"
            [plugins.bucket]
            provider = "bucket:Bucket"
            options = {{ name = "provided.py" }}
        """
        write("config.toml", config)
        try:
            console = await open_console(only=["remote", "tampered", "provided"])
        finally:
            server.shutdown()
    assert (await result(console, "remote.get"), await result(console, "provided.get")) == ("remote", "provided")
    assert "It was not loaded" in await error(console, "tampered.get")
    assert await result(await open_console(only=["remote"]), "remote.get") == "remote"  # with the server gone


def test_a_single_call_starts_only_its_plugin_and_debug_gives_it_the_terminal():
    write("plugins/other.py", constant("Other", "1", "os.mkdir('ran')"))
    body = """
        class ShopPlugin:
            @tool
            def total(self, count: int):
                price = 21
                breakpoint()
                return price / count
    """
    plugin("plugins/shop.py", body)
    done = tuiconsole(
        "call", "shop.total", "count=0", "--trust", "--debug", "--json", stdin="p price * 2\nc\np count - 5\nq\n"
    )
    assert ("(Pdb) 42" in done.stderr, "(Pdb) -5" in done.stderr) == (True, True), done.stderr
    assert (done.returncode, json.loads(done.stdout)["error"]) == (1, "ZeroDivisionError: division by zero")
    assert not Path("ran").exists()


def test_a_host_script_opens_the_console_on_its_own_classes_even_without_a_main_guard():
    script = """
        import tui_console
        from tui_console import tool

        class ShopPlugin:
            @tool
            def get(self):
                return "from the script"

        def double(number: int):
            return number * 2

        tui_console.run(plugins=[ShopPlugin, double])
        print("after the console")
    """
    write("host.py", script)
    driver = """
        import asyncio, runpy, sys, types
        from tui_console.console.console import Console
        from tui_console.console.unattended import Unattended

        async def drive(options):
            console = Console(options, Unattended(False))
            console.start()
            for name, arguments in [("shop.get", {}), ("host.double", {"number": 4})]:
                print((await console.toolbox.call(name, arguments)).result.text)
            await console.close()

        sys.modules["tui_console.cli.screen"] = types.SimpleNamespace(open_screen=lambda o: asyncio.run(drive(o)))
        runpy.run_path("host.py", run_name="__main__")
    """
    done = subprocess.run([sys.executable, write("driver.py", driver)], capture_output=True, text=True, timeout=120)
    assert done.stdout.splitlines() == ["from the script", "8", "after the console"], done.stderr


def test_what_another_process_could_not_import_is_refused():
    class LocalPlugin: ...

    with pytest.raises(TypeError, match="at the top level of a file"):
        reference_to(LocalPlugin)
    with pytest.raises(TypeError, match="pass the class LocalPlugin itself"):
        reference_to(LocalPlugin())
