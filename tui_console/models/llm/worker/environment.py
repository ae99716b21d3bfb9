"""Gives litellm each request's environment, and our rules for proxies and certificates."""

import os
import ssl
from functools import cache

from litellm.llms.custom_httpx.http_handler import get_ssl_configuration

from tui_console.base import http
from tui_console.base.paths import CERTIFICATE_VARIABLES
from tui_console.tools.tool import Json


def apply(env: dict[str, str]) -> None:
    """Replace the environment. litellm reads addresses and logins there, so none of an earlier request may stay."""
    wanted = {name: value for name, value in env.items() if name not in CERTIFICATE_VARIABLES}
    bypass = env.get("no_proxy") or env.get("NO_PROXY")
    if bypass != "*":
        hosts = ",".join(filter(None, [bypass, "localhost,127.0.0.1,::1"]))
        wanted |= {"no_proxy": hosts, "NO_PROXY": hosts}
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update({name: value for name, value in wanted.items() if os.environ.get(name) != value})


def certificates(env: dict[str, str], address: str | None) -> Json:
    """Give the arguments with which litellm trusts what our other requests trust. Raises UserError."""
    if (address or "").lower().startswith("http:") or "SSL_VERIFY" in env:
        return {}
    _add_to_shared_context(*(env.get(name, "") for name in CERTIFICATE_VARIABLES))
    return {"ssl_verify": http.tls_context(env)}


@cache
def _add_to_shared_context(file: str, folders: str) -> None:
    """Add certificates to litellm's own context, as its clients for OpenAI's format ignore that of a request."""
    if isinstance(context := get_ssl_configuration(), ssl.SSLContext):
        http.add_certificates(context, file, folders)
