"""Provides a plugin from a URL. Like a user's own provider, this one runs in a worker."""

import hashlib
import os
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from tui_console.api.tools import ToolError
from tui_console.plugin_host.drafts import drafting
from tui_console.plugin_host.packages.archives import MAX_BYTES


class UrlProvider:
    """Downloads a ZIP once, and uses it only if its checksum is the expected one."""

    def __init__(self, url: str, sha256: str) -> None:
        self._url = url
        self._sha256 = sha256.lower()

    def fetch(self, cache: Path) -> list[Path]:
        stem = PurePosixPath(unquote(urlsplit(self._url).path).replace("\\", "/")).stem or "plugin"
        path = cache / self._sha256 / f"{stem}.zip"
        if not path.exists():
            with drafting(path) as draft:
                self._download(draft)
        return [path]

    def _download(self, path: Path) -> None:
        import httpx2

        from tui_console.base import http

        digest, address = hashlib.sha256(), self._url.partition("?")[0]  # a query may hold a signature
        try:
            client = httpx2.Client(follow_redirects=True, timeout=30, **http.options(None, os.environ))
            with client, client.stream("GET", self._url) as response, path.open("wb") as file:
                if not response.is_success:
                    raise ToolError(f"{address} answered {response.status_code} {response.reason_phrase}")
                for chunk in response.iter_bytes():
                    digest.update(chunk)
                    file.write(chunk)
                    if file.tell() > MAX_BYTES:
                        raise ToolError(f"{address} is larger than the limit of {MAX_BYTES >> 20} MB")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ToolError(f"{address} could not be fetched: {http.reason(error)}") from None
        if digest.hexdigest() != self._sha256:
            raise ToolError(f"{address} has the checksum {digest.hexdigest()}, not {self._sha256}. It was not loaded.")
