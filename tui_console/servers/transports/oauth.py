"""Signing in to a server through the browser."""

from collections.abc import Callable, Sequence

import httpx2
from mcp.client import oauth

from tui_console.base import paths
from tui_console.config.tables.server import OAuthSettings
from tui_console.servers.client.catalog import ServerError, SetupError
from tui_console.servers.client.context import ConnectionContext

SIGN_IN_TIMEOUT = 300.0


def browser_auth(link: ConnectionContext, http_client: Callable[[], httpx2.AsyncClient]) -> oauth.UserAuth:
    """Sends the stored token, renews it, and starts a sign-in when the server asks for one."""
    assert link.settings.url
    wanted, source = link.settings.oauth or OAuthSettings(), link.source
    patience = SIGN_IN_TIMEOUT if link.interactive else link.start_timeout

    async def open_url(url: str) -> None:
        link.note("OAuth: waiting for the sign-in in the browser")
        if source.state == "starting":
            source.set_state("starting", status="waiting for sign-in")
        link.log(f"Sign in at {url}")
        link.host.open_url(source.name, url)

    async def sign_in(auth: oauth.UserAuth, challenge: oauth.Challenge | None) -> None:
        with link.clock.paused():
            await oauth.authorize_in_browser(auth, challenge, open_url=open_url, timeout=patience)
        link.note("OAuth: signed in")

    async def settings(_: oauth.AuthContext) -> oauth.ServerSettings:
        return chosen

    try:
        chosen = oauth.ServerSettings(
            client=_client(wanted, wanted.issuer) if wanted.issuer else None,
            issuer=wanted.issuer,
            scopes=wanted.scopes,
            redirect_uri=wanted.redirect_uri,
            allow_fixed_redirect_uri=bool(wanted.redirect_uri or wanted.client_metadata_url),
        )
    except ValueError as error:
        raise SetupError(f"oauth: {error}") from error
    app = oauth.OAuthApp(
        paths.APP,
        store=oauth.FileOAuthStore(paths.user_data() / "tokens", encryption_key=None),
        authorization_handler=sign_in,
        client_metadata_url=wanted.client_metadata_url,
        server_settings=settings,
        steps=_Steps(wanted),
        http_client_factory=http_client,
    )
    return app.auth(str(httpx2.URL(link.settings.url).copy_with(userinfo=b"")), user_id="local")


def explain_sign_in(error: oauth.OAuthError) -> ServerError:
    if isinstance(error, oauth.PreRegistrationRequiredError):
        register = f"Register a client with {error.issuer}, for the redirect URI {error.redirect_uri}"
        return SetupError(f"Cannot sign in. {register}, and set oauth.client_id and oauth.redirect_uri.")
    kind = ServerError if isinstance(error, oauth.OAuthUnavailableError) else SetupError
    cause = ". ".join(filter(None, [str(error), error.description]))
    return kind(f"The server wants authorization (HTTP 401 or 403): an api_key, or a sign-in, which failed. {cause}")


def _client(wanted: OAuthSettings, issuer: str) -> oauth.RegisteredClient | None:
    if wanted.client_id is None:
        return None
    return oauth.RegisteredClient(issuer=issuer, client_id=wanted.client_id, client_secret=wanted.client_secret)


class _Steps(oauth.OAuthSteps):
    """A client id may go to whichever provider the server names. A client secret goes only to the configured one."""

    def __init__(self, wanted: OAuthSettings) -> None:
        self._wanted = wanted

    async def get_client(
        self, ctx: oauth.StepContext, discovery: oauth.Discovery, scopes: Sequence[str], /
    ) -> oauth.RegisteredClient:
        issuer = discovery.authorization_server.issuer
        if self._wanted.client_secret and not self._wanted.issuer:
            raise oauth.OAuthError(f'If the client secret belongs to this provider, set oauth.issuer = "{issuer}"')
        return ctx.settings.client or _client(self._wanted, issuer) or await super().get_client(ctx, discovery, scopes)
