import asyncio
import hashlib
import math
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tests.ranking.minilm import minilm, needs_runtime  # noqa: F401
from tests.support import until, write
from tui_console.config.config import Config
from tui_console.config.options import Options
from tui_console.ranking import embeddings
from tui_console.ranking.embeddings import Embedder
from tui_console.tools.events import Activity, Events, Notice
from tui_console.tools.host import HostError


@pytest.fixture
async def make(folder):
    made = []

    def make(setting="auto", wait=True, remote=None):
        write("config.toml", f"[model]\nembeddings = '{setting}'\n")
        events, config = Events(), Config(Options(trust=True))
        embedder = Embedder(config, events, wait, remote)
        embedder.seen, embedder.config = [], config
        events.subscribe(embedder.seen.append)
        made.append(embedder)
        return embedder

    yield make
    for embedder in made:
        await embedder.close()


@pytest.fixture
def online(monkeypatch):
    """Points downloads at a port on loopback, with an empty cache."""

    def online(port):
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.delenv("HF_HUB_CACHE", raising=False)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{port}")

    return online


@pytest.fixture
def hub(minilm, online):  # noqa: F811
    """Serves the model as huggingface.co does, once `hub.open` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append(self.headers)
            data = (minilm / self.path.split("/", 5)[5]).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", len(data))
            self.send_header("ETag", hashlib.sha256(data).hexdigest())
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            return data

        def do_GET(self):
            server.open.wait()
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.open, server.handle_error = [], threading.Event(), lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        online(server.server_port)
        yield server
        server.open.set()
        server.shutdown()


def notices(embedder):
    return [event.text for event in embedder.seen if isinstance(event, Notice)]


async def test_the_screen_uses_words_while_the_model_downloads_and_later_runs_need_no_network(make, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up_token")
    embedder = make(wait=False)
    assert await embedder.for_ranking(["a dog"]) is None

    hub.open.set()
    dog, puppy, tax = await embedder.embed(["a small dog", "a puppy", "income tax"])
    assert math.hypot(*dog) == pytest.approx(1)
    assert math.dist(dog, puppy) < math.dist(dog, tax)
    assert len(await embedder.for_ranking(["a dog"])) == 1
    progress = [event.text for event in embedder.seen if isinstance(event, Activity)]
    assert progress[0].endswith(" 0%") and progress[-2].endswith(" 100%") and progress[-1] == ""
    assert not any("Authorization" in headers or "agent/" in headers["User-Agent"] for headers in hub.requests)

    hub.requests.clear()
    later = make(wait=False)
    assert (await later.for_ranking(["a small dog"]))[0].tolist() == dog
    assert hub.requests == later.seen == []


async def test_closing_ends_a_download_without_a_word(make, hub):
    before = set(psutil.Process().children())
    embedder = make()
    ranking = asyncio.create_task(embedder.for_ranking(["a dog"]))
    await until(lambda: embedder.seen)
    [worker] = set(psutil.Process().children()) - before

    await embedder.close()

    assert await ranking is None
    await until(lambda: not worker.is_running())
    assert notices(embedder) == []


async def test_an_idle_worker_ends_and_the_next_text_starts_another(make, minilm, monkeypatch):  # noqa: F811
    monkeypatch.setattr(embeddings, "IDLE_SECONDS", 0.05)
    before, embedder = set(psutil.Process().children()), make()
    first = await embedder.embed(["a dog"])

    await until(lambda: set(psutil.Process().children()) <= before)

    assert await embedder.embed(["a dog"]) == first


async def test_without_onnxruntime_one_line_says_so_and_nothing_is_started(make, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    before, embedder = set(psutil.Process().children()), make()

    assert await embedder.for_ranking(["one"]) is None
    assert await embedder.for_ranking(["two"]) is None

    [notice] = notices(embedder)
    assert "need onnxruntime" in notice and "\n" not in notice
    assert set(psutil.Process().children()) <= before and not embedder.is_on_disk


@needs_runtime
async def test_a_dead_network_is_said_once_and_words_serve(make, online, closed_port):
    online(closed_port)
    embedder = make()

    assert await embedder.for_ranking(["one"]) is None
    assert await embedder.for_ranking(["two"]) is None

    [notice] = notices(embedder)
    assert "could not be downloaded from huggingface.co" in notice and "words alone" in notice


async def test_a_folder_is_found_from_the_config_file(make, minilm, folder):  # noqa: F811
    embedder = make(os.path.relpath(minilm, folder))
    [vector] = await embedder.embed(["very long \ud800 " * 2000])
    assert len(vector) == 384


@needs_runtime
async def test_a_folder_without_a_model_says_what_it_should_hold(make):
    with pytest.raises(HostError, match=r"nowhere should hold tokenizer\.json"):
        await make("./nowhere").embed(["text"])


@needs_runtime
async def test_a_damaged_model_is_named(make):
    write("model/tokenizer.json", "{")
    write("model/model.onnx", "")
    with pytest.raises(HostError, match="model is damaged"):
        await make("model").embed(["text"])


async def test_off_is_silent_for_ranking_and_an_error_for_a_tool(make):
    embedder = make("off")
    assert await embedder.for_ranking(["text"]) is None
    assert embedder.seen == []
    with pytest.raises(HostError, match="switched off"):
        await embedder.embed(["text"])


async def test_a_providers_vectors_get_length_one_and_a_changed_setting_applies(make):
    async def remote(model, texts):
        if model != "ollama/good":
            raise HostError("no such model")
        return [[3, 4] for _ in texts]

    embedder = make("ollama/bad", remote=remote)
    assert await embedder.for_ranking(["text"]) is None
    assert "ollama/bad failed: no such model" in notices(embedder)[0]

    embedder.config.save({("model", "embeddings"): "ollama/good"})
    assert (await embedder.for_ranking(["text"] * 100)).tolist() == [pytest.approx([0.6, 0.8])] * 100
