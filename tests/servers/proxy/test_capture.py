"""Captures are private, masked and bounded, and never in the client's way."""

import os
import sys
import time
from pathlib import Path

import pytest

from tests.servers.proxy.support import SERVER, captured
from tests.support import until, write
from tui_console.secrets.masking import Secrets
from tui_console.servers.proxy import capture
from tui_console.servers.proxy.capture import Capture, captures_folder, old_part


async def test_a_capture_has_every_frame_and_no_secret(proxy):
    client = await proxy(
        "--", *SERVER, "--api-key", "made-up-in-args", env=os.environ | {"CRM_TOKEN": "made-up-in-env"}
    )
    await client.request("tools/list")
    assert "made-up" in await client.call("state")
    assert "made-up" in await client.call("echo", password="made-up-by-name", pin="made-up-by-format", city="Oslo")
    await client.call("big", size=600_000)
    await client.close()
    [file] = captures_folder().iterdir()
    assert "made-up" not in file.read_text() and "Oslo" in file.read_text()
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0
    header, *records = captured()
    assert (header["capture"], header["client"], header["command"][:3]) == (1, "Cursed", SERVER)
    assert [record["frame"].get("id") for record in records if record["from"] == "server"] == list(range(5))
    assert records[-1]["bytes"] > 600_000 > file.stat().st_size


async def test_a_capture_that_cannot_be_written_costs_the_client_nothing(proxy):
    notes = write("notes.txt", "mine")
    client = await proxy("--capture", "notes.txt", "--", *SERVER)
    await client.said("nothing is captured")
    assert (await client.call("version"), notes.read_text()) == ("one", "mine")
    notes.unlink()
    await client.call("version")
    await until(lambda: notes.exists() and "dropped" in notes.read_text())


@pytest.mark.parametrize("path", [None, Path("mine.jsonl")])
async def test_captures_are_bounded_in_size_and_age(monkeypatch, path):
    monkeypatch.setattr(capture, "MAX_FILE", 2000)
    aged, recent = write(captures_folder() / "aged.jsonl", ""), write(captures_folder() / "recent.jsonl", "")
    os.utime(aged, (0, time.time() - capture.MAX_AGE - 60))
    writer = Capture({}, Secrets(), path)
    for number in range(3):
        writer.add("stderr", b"%d" % number * 3000)
        await until(lambda n=number: any(str(n) * 99 in old.read_text() for old in Path("..").rglob("*.old")))
    writer.add("stderr", b"last")
    writer.close()
    [file] = [path] if path else set(captures_folder().glob("*.jsonl")) - {recent}
    assert [record.get("text", "header")[:6] for record in captured(old_part(file)) + captured(file)] == [
        "header",
        "222222",
        "header",
        "last",
    ]
    assert (aged.exists(), recent.exists()) == (False, True)
