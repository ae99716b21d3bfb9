"""Signing in."""

import asyncio
import sys

import httpx2
import pytest

from tests.servers.transports.test_http import add, serve
from tests.servers.web import Provider
from tests.support import ScriptedUser
from tui_console.base import paths


class Browser(ScriptedUser):
    def open_url(self, source, url):
        self.urls.append(asyncio.create_task(asyncio.to_thread(httpx2.get, url, follow_redirects=True)))


@pytest.fixture
async def entry(site):
    site.gate = Provider(site.url)
    return (await serve(site))[1]


async def test_one_sign_in_lasts_until_signing_out(site, entry, connect):
    user = Browser()
    console, server = await connect(entry, user=user)
    assert await add(console) == "3"
    steps = [frame.summary for frame in server.frames if frame.direction == "note"]
    assert steps[0].startswith("HTTP 401")
    assert f"OAuth: HTTP 200 OK to POST {site.url}/token" in steps
    assert (await console.toolbox.call("s.made-up-access-1", {"x": "made-up-access-1"})).arguments == {"x": "[secret]"}
    assert "made-up" not in repr([server.frames, server.logs])
    if sys.platform != "win32":
        assert {file.stat().st_mode & 0o077 for file in (paths.user_data() / "tokens").iterdir()} == {0}

    console, server = await connect(entry, user=user)
    assert (await add(console), len(user.urls)) == ("3", 1)

    await console.servers.sign_out("s")
    assert (server.state, "made-up-refresh" in site.gate.revoked) == ("failed", True)
    await server.restart()
    assert (await add(console), len(user.urls)) == ("3", 2)


async def test_an_expired_token_is_renewed_without_the_user(site, entry, connect):
    user = Browser()
    console, _ = await connect(entry, user=user)
    site.gate.valid.clear()
    assert (await add(console), len(user.urls)) == ("3", 1)
    assert site.gate.grants[-1]["grant_type"] == "refresh_token"


async def test_a_provider_without_registration_needs_a_client_id(site, entry, connect):
    site.gate.registers = False
    console, server = await connect(entry, user=Browser(), watch=True)
    assert server.state == "failed"
    assert "set oauth.client_id" in server.failure.message
    console.save({("servers", "s", "oauth"): {"client_id": "ours"}})
    assert (await add(console), site.gate.grants[0]["client_id"]) == ("3", "ours")


async def test_a_client_secret_goes_only_to_the_issuer_that_the_user_names(site, entry, connect):
    client = {"client_id": "ours", "client_secret": "made-up-client-secret"}
    _, server = await connect(entry | {"oauth": client}, user=Browser())
    assert f'set oauth.issuer = "{site.url}"' in server.failure.message
    assert site.gate.grants == []
    console, _ = await connect(entry | {"oauth": client | {"issuer": site.url}}, user=Browser())
    assert await add(console) == "3"
