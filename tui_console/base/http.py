"""The rules for every HTTP request of ours: which certificates count, and what bypasses a proxy.

The client is httpx2, as in `httpx2.AsyncClient(**http.options(url, config.env))`. This module imports it only on use.
"""

import ipaddress
import os
import ssl
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tui_console.base.errors import UserError
from tui_console.base.paths import CERTIFICATE_VARIABLES

_NO_PROXY = ("all://*localhost", "all://127.0.0.0/8", "all://[::1]")


def is_loopback(url: str) -> bool:
    """Whether a URL's host is this machine."""
    try:
        host = (urlsplit(url).hostname or "").removesuffix(".")
        if host == "localhost" or host.endswith(".localhost"):
            return True
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def options(url: str | None, environment: Mapping[str, str]) -> dict[str, Any]:
    """Give the keywords for an httpx2 client that talks to `url`, or with None, to any host. Raises UserError."""
    if url is None or not is_loopback(url):
        return {"verify": tls_context(environment), "mounts": dict.fromkeys(_NO_PROXY)}
    if urlsplit(url).scheme == "http":  # reading the certificates takes tens of milliseconds
        return {"verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "trust_env": False}
    return {"verify": tls_context(environment), "trust_env": False}


def tls_context(environment: Mapping[str, str]) -> ssl.SSLContext:
    """Trust the system's store, and also the certificates in `SSL_CERT_FILE` and `SSL_CERT_DIR`. Raises UserError."""
    return _tls_context(*(environment.get(name, "") for name in CERTIFICATE_VARIABLES))


@cache
def _tls_context(file: str, folders: str) -> ssl.SSLContext:
    import httpx2

    context = httpx2.create_ssl_context(trust_env=False)  # the system's store: truststore's, on macOS and Windows
    add_certificates(context, file, folders)
    return context


def add_certificates(context: ssl.SSLContext, file: str, folders: str) -> None:
    """Make a context trust the certificates that `SSL_CERT_FILE` and `SSL_CERT_DIR` name. Raises UserError."""
    try:
        if file:
            context.load_verify_locations(file)
    except OSError as error:
        cause = "holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else "cannot be read"
        raise UserError(f"SSL_CERT_FILE names {file}, which {cause}.") from error
    # Each file is loaded, since OpenSSL would find only those that are named by their hash.
    found = {path.resolve() for folder in folders.split(os.pathsep) if folder for path in Path(folder).glob("*")}
    for path in filter(Path.is_file, found):
        with suppress(OSError):
            context.load_verify_locations(path)


def reason(error: BaseException) -> str:
    """Say why a request failed, as a clause for "Cannot reach URL: ….", whichever library wrapped the error."""
    for cause in causes(error):
        if isinstance(cause, ConnectionRefusedError):
            return "connection refused"
        if isinstance(cause, ssl.SSLCertVerificationError):
            detail = str(getattr(cause, "verify_message", cause)).rstrip(".")
            return (
                f"its certificate is not trusted ({detail}). For a private authority, set SSL_CERT_FILE or "
                "SSL_CERT_DIR, in the environment or in .env"
            )
    return (str(error) or type(error).__name__).rstrip(".")


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and each one behind it."""
    seen = []
    while error and error not in seen:
        seen.append(error)
        yield error
        error = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__ or error.__context__
