"""What `--plugin module:NAME` and `module:factory()` offer, and how a failure is told."""

from pathlib import Path

from tests.plugin_host.support import constant, own, plugin, result
from tests.support import write

SHOP = """
    import sqlite3

    class Counter:
        def __init__(self, database: sqlite3.Connection):
            self.count = 0

        @tool
        def add(self):
            self.count += 1
            return self.count

        @tool
        def fail(self, on_purpose: bool):
            raise ToolError("no") if on_purpose else KeyError("x")

        @tool
        def die(self):
            os._exit(3)

    def double(number: int):
        return 2 * number

    async def make():
        return Counter(None)

    TOOLS = {"twice": double, "limit": 7}
"""


async def test_a_factorys_instance_is_made_anew_for_each_test_and_its_failures_have_kinds(open_console):
    plugin("shop.py", SHOP)
    console = await open_console(plugins=["shop:make()"], only=["shop"])
    assert [await result(console, "shop.add") for _ in range(2)] == ["1", "2"]
    await console.plugins.reset()
    assert await result(console, "shop.add") == "1"
    calls = [await console.toolbox.call("fail", {"on_purpose": flag}) for flag in (True, False)]
    calls.append(await console.toolbox.call("die", {}))
    assert [call.result.failure.kind for call in calls] == ["refused", "exception", "crash"]


async def test_a_dict_of_functions_and_a_class_that_takes_objects(open_console):
    plugin("shop.py", SHOP)
    console = await open_console(plugins=["shop.py:TOOLS", "shop.py:Counter"], only=["shop", "counter"])
    assert await result(console, "shop.double", number=2) == "4"
    assert own(console)["shop"].facts["skipped"][0].startswith("TOOLS['limit']: its type, int, is no tool")
    assert 'load "shop.py:make()"' in own(console)["counter"].failure.message


async def test_a_plugin_that_lacks_a_setting_gives_the_schema_for_a_form(open_console):
    body = """
        class ShopPlugin:
            def __init__(self, currency: str, rows: int = 5): ...
            @tool
            def get(self): ...
    """
    plugin("plugins/shop.py", body)
    console = await open_console(only=["shop"])
    shop = own(console)["shop"]
    assert (shop.lacks_settings, shop.config_schema["required"]) == (True, ["currency"])
    console.save({("plugins", shop.planned.table, "config"): {"currency": "EUR"}})
    await console.toolbox.settle()
    assert (shop.state, shop.lacks_settings) == ("ready", False)


async def test_a_failed_import_beside_an_untrusted_venv_names_trust(open_console):
    Path(".venv").mkdir()
    write("shop.py", constant("Shop", "1", "import not_installed"))
    console = await open_console(plugins=["shop.py"], only=["shop"], trust=False)
    assert own(console)["shop"].failure.message.endswith("with --trust, its .venv would be used.")


async def test_a_script_is_imported_only_until_it_would_run_its_server(open_console):
    server = """
        from mcp.server.mcpserver import MCPServer
        mcp = MCPServer("shop")
        mcp.tool(name="get")(lambda: "got")
        mcp.run()

        def late(): ...
    """
    console = await open_console(plugins=[str(write("shop.py", server))], only=["shop"])
    assert await result(console, "shop.get") == "got"
    assert own(console)["shop"].facts["skipped"][0].startswith("shop.py from line 4: it would run")


async def test_an_mcp_server_object_is_a_server_with_a_plugins_table(open_console):
    server = """
        from mcp.server.mcpserver import MCPServer

        def build():
            server = MCPServer("shop")
            server.tool(name="get")(lambda: "got")
            server.tool(name="drop")(lambda: "dropped")
            return server
    """
    write("shop.py", server)
    write("config.toml", "[plugins.shop]\nclass = 'shop:build()'\ndisabled_tools = ['drop']")
    console = await open_console(only=["shop"])
    assert (own(console)["shop"].kind, [tool.id for tool in console.toolbox.tools]) == ("server", ["shop.get"])
    assert await result(console, "shop.get") == "got"


async def test_a_file_deep_in_a_project_imports_from_its_top_but_no_library_is_hidden(open_console):
    write("app/db.py", "ORDERS = 2")
    write("src/settings.py", "SHOP = 'Acme'")
    write("pytest.py", "raise SystemExit")
    imports = "import pytest, settings\nfrom app.db import ORDERS"
    write("app/agents/shop.py", constant("Shop", "[settings.SHOP, ORDERS]", imports))
    console = await open_console(plugins=["app/agents/shop.py"], only=["shop"])
    assert await result(console, "get") == '["Acme", 2]'
