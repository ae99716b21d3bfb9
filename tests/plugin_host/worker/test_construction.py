from dataclasses import dataclass
from pathlib import Path

import pytest
from pydantic import BaseModel

from tui_console import ToolError
from tui_console.plugin_host.worker.construction import Constructor
from tui_console.plugin_host.worker.protocol import Settings


@dataclass(frozen=True)
class Store:
    file: Path = Path("default.db")


class Local(BaseModel):
    folder: Path


class Remote(BaseModel):
    host: str


class ShopPluginConfig(BaseModel):
    folders: list[Path] = []
    stores: dict[str, Store] = {}
    mirrors: list[Local] | None = None
    backend: Local | Remote | None = None


class ShopPlugin:
    pass


class PlainPlugin:
    def __init__(self, folder: Path, log: Path = Path("default.log")):
        self.paths = [folder, log]


def make(kind, **settings):
    constructor = Constructor(kind)
    constructor.configure(Settings(settings, "config", "base"))
    return constructor.make()


def test_paths_start_at_the_config_file_wherever_they_are_set():
    config = make(ShopPlugin, folders=["a", "~/b"], stores={"x": {"file": "c"}, "y": {}}).config
    assert config.folders == [Path("base/a"), Path.home() / "b"]
    assert config.stores == {"x": Store(Path("base/c")), "y": Store(Path("default.db"))}
    assert make(PlainPlugin, folder="d").paths == [Path("base/d"), Path("default.log")]


def test_a_mistyped_key_is_found_in_nested_tables():
    with pytest.raises(ToolError, match=r"config.stores.x: unknown key 'fil'. Did you mean 'file'"):
        make(ShopPlugin, stores={"x": {"fil": "c"}})
    with pytest.raises(ToolError, match=r"config.mirrors: unknown key 'folders'"):
        make(ShopPlugin, mirrors=[{"folders": "c"}])


def test_a_table_may_be_any_member_of_a_union():
    assert make(ShopPlugin, backend={"host": "db"}).config.backend == Remote(host="db")
