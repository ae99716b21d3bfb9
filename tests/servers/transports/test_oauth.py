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

    await console.toolbox.sources["s"].sign_out()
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


async def test_each_step_is_in_the_wire_log_without_its_secrets(site, entry, connect):
    _, server = await connect(entry | {"oauth": {"scopes": ["read"]}}, user=Browser())
    steps = {frame.summary.rpartition("/")[2]: frame.body for frame in server.frames if "OAuth" in frame.summary}
    assert steps["oauth-authorization-server"]["response"]["issuer"] == site.url
    assert steps["OAuth: waiting for the sign-in in the browser"]["request"]["scope"] == "read"
    asked, granted = steps["token"]["request"], steps["token"]["response"]
    assert (asked["grant_type"], granted["scope"]) == ("authorization_code", "read")
    assert {asked["code"], asked["code_verifier"], granted["access_token"], granted["refresh_token"]} == {"[secret]"}


async def test_a_refresh_token_is_a_secret_also_in_a_later_run(entry, connect):
    for _ in range(2):
        console, _ = await connect(entry, user=Browser())
        assert console.config.secrets.mask("it is made-up-refresh") == "it is [secret]"


@pytest.mark.parametrize(
    ("quirk", "advice", "settings"),
    [
        ("lists no pkce", "set oauth.assume_pkce = true", {"assume_pkce": True}),
        ("refuses resource", "set oauth.resource = false", {"resource": False}),
        ("needs audience", "oauth.audience", {"audience": "https://api.example"}),
        ("has another issuer", 'set oauth.issuer = "URL"', {"issuer": "URL"}),
        ("names another resource", "set oauth.resource", {"resource": "api://crm"}),
    ],
)
async def test_each_way_of_a_large_provider_has_a_setting_that_the_error_names(
    site, entry, connect, quirk, advice, settings
):
    site.gate.quirk = quirk
    _, server = await connect(entry, user=Browser())
    assert advice.replace("URL", site.url) in server.failure.message
    assert "ServerSettings" not in server.failure.message
    settings = {key: site.url if value == "URL" else value for key, value in settings.items()}
    console, _ = await connect(entry | {"oauth": settings}, user=Browser())
    assert await add(console) == "3"


async def test_client_credentials_need_no_browser(site, entry, connect):
    client = {"grant": "client_credentials", "client_id": "ci", "client_secret": "made-up-client-secret"}
    user = Browser()
    _, server = await connect(entry | {"oauth": client}, user=user)
    assert f'set oauth.issuer = "{site.url}"' in server.failure.message
    site.gate.quirk = "needs audience"
    console, _ = await connect(entry | {"oauth": client | {"issuer": site.url, "audience": "crm"}}, user=user)
    assert (await add(console), user.urls, site.gate.grants[0]["grant_type"]) == ("3", [], "client_credentials")
