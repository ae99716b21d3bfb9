"""A `[servers.NAME]` table."""

import re
from typing import Annotated, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from tui_console.config.tables.section import PathText, Section, refuse_escapes
from tui_console.config.tables.source import SourceSettings

Revision = Literal["auto", "legacy", "2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
Capability = Literal["roots", "sampling", "sampling.tools", "elicitation", "elicitation.url", "tasks"]
FOR_A_COMMAND = {"env", "env_file", "cwd", "watch", "build"}
FOR_A_URL = {"transport", "headers", "api_key", "api_key_header", "oauth"}


def _check_url(text: str) -> str:
    url = urlsplit(text.strip())
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError("should start with http:// or https://, and name a host")
    return text.strip()


def _check_header_name(text: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", text, re.ASCII):
        raise ValueError(f"{text!r} cannot be the name of a header")
    return text


def _check_header_value(text: str) -> str:
    if not (text.strip().isascii() and text.strip().isprintable()):
        raise ValueError("holds a line break or a character outside ASCII, which a header cannot carry")
    return text.strip()


def _check_argument(text: str) -> str:
    return refuse_escapes(text) if re.match(r"[A-Za-z]:[\x00-\x1f]", text) else text


Url = Annotated[str, AfterValidator(_check_url)]
HeaderName = Annotated[str, AfterValidator(_check_header_name)]
HeaderValue = Annotated[str, AfterValidator(_check_header_value)]
Word = Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(_check_argument)]


class OAuthSettings(Section):
    """Without a `client_id`, the console registers itself with the provider."""

    client_id: str | None = None
    client_secret: str | None = None
    issuer: Url | None = None
    scopes: list[str] | None = None
    redirect_uri: Url | None = None
    client_metadata_url: Url | None = None
    grant: Literal["authorization_code", "client_credentials"] = "authorization_code"
    private_key_file: PathText | None = None
    """A key in PEM form that signs for the client, in place of a secret."""
    signing_algorithm: Literal["RS256", "RS384", "RS512", "PS256", "ES256", "ES384", "EdDSA"] = "RS256"
    audience: str | None = None
    resource: bool | str = True
    """Whether the provider is told which resource a token is for, or else that resource."""
    assume_pkce: bool = False

    @model_validator(mode="after")
    def _needs_credentials(self) -> Self:
        has_secret = self.client_secret or self.private_key_file
        if self.grant == "client_credentials" and not (self.client_id and has_secret):
            raise ValueError('grant = "client_credentials" needs client_id, and client_secret or private_key_file')
        return self


class ServerSettings(SourceSettings):
    command: Annotated[PathText, AfterValidator(str.strip)] | None = None
    args: list[Word] = Field(default_factory=list)
    env: dict[str, Word] = Field(default_factory=dict)
    env_file: PathText | None = None
    cwd: PathText | None = None
    watch: list[PathText] | None = None
    build: str | None = None
    """A shell command."""

    url: Url | None = None
    transport: Literal["auto", "http", "sse"] = "auto"
    headers: dict[HeaderName, HeaderValue] = Field(default_factory=dict)
    api_key: HeaderValue | None = None
    api_key_header: HeaderName | None = None
    oauth: OAuthSettings | None = None

    protocol: Revision = "auto"
    capabilities: list[Capability] = Field(default_factory=lambda: list(get_args(Capability)))
    """The client's features to declare."""
    timeout: PositiveFloat = 120
    """Seconds of silence after which a request fails."""
    start_timeout: PositiveFloat | None = None
    roots: list[PathText] | None = None
    system_message: str | None = None

    @model_validator(mode="after")
    def _needs_a_target(self) -> Self:
        if not (self.command or self.url):
            raise ValueError("needs a command or a url")
        return self
