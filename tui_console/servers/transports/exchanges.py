"""Names an HTTP exchange in a log or an error, without the parts of a URL that may hold a secret."""

import httpx2


def describe(response: httpx2.Response) -> str:
    request = response.request
    return f"HTTP {response.status_code} {response.reason_phrase} to {request.method} {address(request.url)}"


def address(url: httpx2.URL) -> httpx2.URL:
    return url.copy_with(userinfo=b"", query=None, fragment=None)
