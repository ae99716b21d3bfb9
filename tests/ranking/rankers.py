"""A Ranker as the console makes one."""

from contextlib import asynccontextmanager

from tests.support import write
from tui_console.config.config import Config
from tui_console.config.options import Options
from tui_console.ranking.embeddings import Embedder
from tui_console.ranking.ranker import Ranker
from tui_console.tools.events import Events


@asynccontextmanager
async def open_ranker(embeddings, remote=None, wait=True):
    write("config.toml", f"[model]\nembeddings = '{embeddings}'\n")
    embedder = Embedder(Config(Options(trust=True)), Events(), wait, remote)
    try:
        yield Ranker(embedder)
    finally:
        await embedder.close()
