"""Signs in to a server: through the browser, or with the client's own credentials."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import httpx2
from mcp.client import oauth
from mcp.client.auth.extensions.client_credentials import SignedJWTParameters

from tui_console.base import http, paths
from tui_console.base.errors import UserError
from tui_console.base.files import read_text
from tui_console.config.tables.server import OAuthSettings
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.errors import ServerError, SetupError
from tui_console.servers.transports.oauth_log import LoggedClient

SIGN_IN_TIMEOUT = 300.0

_CAUSES = {
    "pkce_not_advertised": (
        "The provider does not list PKCE with S256. If it has that all the same, set oauth.assume_pkce = true."
    ),
    "resource_mismatch": (
        "The server's metadata is for another resource than its URL. If that is right, set oauth.resource to it."
    ),
    "issuer_not_listed": "The server names another provider. Check oauth.issuer.",
    "insecure_server_url": "Tokens go only over https, or to this machine. Use https in url and oauth.issuer.",
    "new_token_rejected": (
        "The server refused a new token. The provider may need oauth.audience to be set, or other oauth.scopes."
    ),
}
"""In place of the library's advice, which names its Python classes. The keys are its errors' reasons."""
_ADVICE = {
    "audience": "Set oauth.audience to the identifier of the server's API.",
    "resource": "If the provider refuses the resource parameter, set oauth.resource = false.",
    "invalid_target": "If the provider refuses the resource parameter, set oauth.resource = false.",
    "invalid_scope": "Check oauth.scopes.",
    "invalid_client": "Check oauth.client_id and its secret.",
}
"""By a word in the provider's own error."""


class SignIn:
    """`auth` sends the stored token, renews it, and signs in when the server asks for that. Raises SetupError."""

    def __init__(self, context: ConnectionContext) -> None:
        assert context.settings.url
        self._context = context
        self._known_header = ""
        wanted = context.settings.oauth or OAuthSettings()
        url = str(httpx2.URL(context.settings.url).copy_with(userinfo=b""))
        steps = _Steps(wanted, context)
        try:
            app = oauth.OAuthApp(
                paths.APP,
                store=oauth.FileOAuthStore(paths.user_data() / "tokens", encryption_key=None),
                authorization_handler=self._use_browser,
                client_metadata_url=wanted.client_metadata_url,
                server_settings={url: _library_settings(wanted, context)},
                steps=steps,
                http_client_factory=partial(LoggedClient, context, steps.note_issuer),
            )
        except (ValueError, UserError) as error:
            raise SetupError(f"oauth: {error}") from error
        self.auth = app.auth(url, user_id="local")

    async def learn_tokens(self, request: httpx2.Request) -> None:
        """Make secrets of the tokens behind a request, which may have been stored in an earlier run."""
        header = request.headers.get("Authorization", "")
        if header != self._known_header:
            self._known_header = header
            self._context.config.secrets.add(header)
            with suppress(oauth.OAuthError):
                if tokens := await self.auth.get_tokens():
                    self._context.config.secrets.add(tokens.refresh_token or "")

    async def _use_browser(self, auth: oauth.UserAuth, challenge: oauth.Challenge | None) -> None:
        patience = SIGN_IN_TIMEOUT if self._context.interactive else self._context.start_timeout
        with self._context.clock.paused():
            await oauth.authorize_in_browser(auth, challenge, open_url=self._open_url, timeout=patience)
        self._context.note("OAuth: signed in")

    async def _open_url(self, url: str) -> None:
        source = self._context.source
        if source.state == "starting":
            source.set_state("starting", status="waiting for sign-in")
        self._context.log(f"Sign in at {url}")
        self._context.host.open_url(source.name, url)


def explain_sign_in(error: oauth.OAuthError) -> ServerError:
    if isinstance(error, oauth.PreRegistrationRequiredError):
        register = f"Register a client with {error.issuer}, for the redirect URI {error.redirect_uri}"
        return SetupError(f"Cannot sign in. {register}, and set oauth.client_id and oauth.redirect_uri.")
    reason = http.reason(error.__cause__) if error.reason == "network_error" and error.__cause__ else error.description
    cause = _CAUSES.get(error.reason) or f"{': '.join(filter(None, [str(error), reason])).rstrip('.')}."
    said = f"{error.error_code} {error.description}".lower()
    advice = next((advice for word, advice in _ADVICE.items() if word in said), "")
    kind = ServerError if isinstance(error, oauth.OAuthUnavailableError) else SetupError
    failed = "The server wants authorization (HTTP 401 or 403): an api_key, or a sign-in, which failed."
    return kind(f"{failed} {cause} {advice}".rstrip())


def _library_settings(wanted: OAuthSettings, context: ConnectionContext) -> oauth.ServerSettings:
    """Convert the settings. With no issuer the grant is left out, so that `_Steps` can name the one to set."""
    has_grant = wanted.grant == "client_credentials" and wanted.issuer is not None
    no_resource: dict[str, str | None] = {"resource": None} if wanted.resource is False else {}
    audience: dict[str, str | None] = {"audience": wanted.audience} if wanted.audience else {}
    return oauth.ServerSettings(
        client=_client(wanted, wanted.issuer, context) if wanted.issuer else None,
        issuer=wanted.issuer,
        resource=wanted.resource if isinstance(wanted.resource, str) else None,
        grant=oauth.client_credentials if has_grant else None,
        scopes=(wanted.scopes or []) if has_grant else wanted.scopes,
        redirect_uri=wanted.redirect_uri,
        allow_fixed_redirect_uri=bool(wanted.redirect_uri or wanted.client_metadata_url),
        authorization_params=no_resource | audience,
        token_params=no_resource | (audience if has_grant else {}),
        assume_pkce_support=wanted.assume_pkce,
        skip_issuer_metadata_validation=wanted.issuer is not None,
    )


def _client(wanted: OAuthSettings, issuer: str, context: ConnectionContext) -> oauth.RegisteredClient | None:
    if wanted.client_id is None:
        return None
    client = oauth.RegisteredClient(issuer=issuer, client_id=wanted.client_id, client_secret=wanted.client_secret)
    if wanted.private_key_file is None:
        return client
    key = read_text(paths.resolve_path(wanted.private_key_file, context.base))
    context.config.secrets.add(key)
    signer = SignedJWTParameters(
        issuer=wanted.client_id, subject=wanted.client_id, signing_key=key, signing_algorithm=wanted.signing_algorithm
    )
    return client.model_copy(update={"assertion_provider": signer.create_assertion_provider()})


class _Steps(oauth.OAuthSteps):
    """A client id may go to whichever provider the server names. A secret goes only to the configured one."""

    def __init__(self, wanted: OAuthSettings, context: ConnectionContext) -> None:
        self._wanted = wanted
        self._context = context
        self._published_issuer = ""

    def note_issuer(self, issuer: str) -> None:
        self._published_issuer = issuer

    async def discover(self, ctx: oauth.StepContext, /) -> oauth.Discovery:
        try:
            return await super().discover(ctx)
        except oauth.OAuthError as error:
            if error.reason != "issuer_mismatch":
                raise
        lenient = replace(ctx, settings=replace(ctx.settings, skip_issuer_metadata_validation=True))
        issuer = (await super().discover(lenient)).authorization_server.issuer
        mismatch = f"The provider at {issuer} calls itself {self._published_issuer}"
        raise oauth.OAuthError(f'{mismatch}. If you trust it, set oauth.issuer = "{issuer}"')

    async def get_client(
        self, ctx: oauth.StepContext, discovery: oauth.Discovery, scopes: Sequence[str], /
    ) -> oauth.RegisteredClient:
        wanted, issuer = self._wanted, discovery.authorization_server.issuer
        if (wanted.client_secret or wanted.private_key_file) and not wanted.issuer:
            raise oauth.OAuthError(f'If the client secret belongs to this provider, set oauth.issuer = "{issuer}"')
        configured = ctx.settings.client or _client(wanted, issuer, self._context)
        return configured or await super().get_client(ctx, discovery, scopes)

    async def start_authorization(
        self,
        ctx: oauth.StepContext,
        discovery: oauth.Discovery,
        client: oauth.RegisteredClient,
        scopes: Sequence[str],
        /,
        **params: str | None,
    ) -> oauth.PendingAuthorization:
        pending = await super().start_authorization(ctx, discovery, client, scopes, **params)
        url = httpx2.URL(pending.url)
        asked = {name: value for name, value in url.params.items() if name != "state"}
        body = {"url": str(url.copy_with(query=None)), "request": asked}
        self._context.note("OAuth: waiting for the sign-in in the browser", body)
        return pending

    async def finish_authorization(
        self, ctx: oauth.StepContext, pending: oauth.PendingAuthorization, callback_url: str, /, **params: str | None
    ) -> oauth.Tokens:
        """Finish, and let a provider that the user has named answer under the name that it gives itself."""
        url = httpx2.URL(callback_url)
        if self._wanted.issuer and url.params.get_list("iss") == [self._published_issuer]:
            callback_url = str(url.copy_set_param("iss", pending.discovery.authorization_server.issuer))
        return await super().finish_authorization(ctx, pending, callback_url, **params)
