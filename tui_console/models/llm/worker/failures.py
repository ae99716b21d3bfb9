"""Turns litellm's exceptions into the provider's own words, and into what can be done about them."""

import html
import re
from contextlib import suppress
from typing import Any

from litellm import exceptions

from tui_console.tools.tool import Json

LONGEST_MESSAGE = 2000
_NO_TOOLS = re.compile(
    r"(?i)(?:not|n't) support(?:ed)?\W+(?:\w+\W+){0,3}(?:tool|function)(?:s\b|[ _-](?:use|call|choice))"
    r"|(?:tools|(?:tool|function)[ _-](?:use|call\w*))\W+(?:\w+\W+){0,3}(?:not (?:supported|enabled)|unsupported)"
    r"|(?:unsupported|unknown|unrecognized) (?:param\w*|field|request argument supplied)\W+tools\b(?![.\[])"
    r"|requires --(?:jinja|enable-auto-tool-choice)|no endpoints found that support tool"
)
_TOO_LONG = re.compile(
    r"(?i)context[ _](?:length|size|window)|prompt is too long|exceeds the maximum number of tokens"
    r"|maximum prompt length|reduce the length of the messages|exceeded model token limit|range of input length"
)
_NO_STREAM: dict[str, Json] = {
    "application/json": {"kind": "no_stream", "message": "The answer was no stream, or broke off before its end."},
    "text/html": {"kind": "lasting", "message": "The answer is a web page. Is that the API's address, with its /v1?"},
}


def describe_failure(error: BaseException, content_type: str = "") -> Json:
    """`content_type` is that of an answer which was taken for a stream."""
    causes = _causes(error)
    responses: list[Any] = [getattr(cause, "response", None) for cause in reversed(causes)]
    message = _page_title(causes) or _own_words(getattr(error, "original_exception", None) or error)
    status = getattr(error, "status_code", None)
    is_unfinished = isinstance(error, EOFError) or "before a finish_reason" in message
    if is_unfinished and (known := _NO_STREAM.get(content_type.partition(";")[0])):
        return known | {"status": None, "retry_after": None}
    if isinstance(error, exceptions.Timeout):
        status, message = None, "No answer came in time. The limit is `timeout` under [model]."
    elif is_unfinished:
        status, message = None, "The answer broke off before its end."
    elif lost := next((cause for cause in reversed(causes) if _is_transport(cause)), None):
        status, message = None, f"The connection failed or broke off: {str(lost) or type(lost).__name__}"
    if isinstance(error, exceptions.ContextWindowExceededError) or (status != 429 and _TOO_LONG.search(message)):
        kind = "too_long"
    elif _NO_TOOLS.search(message) and "reasoning_effort" not in message:  # that one is about the combination
        kind = "no_tools"
    elif isinstance(error, exceptions.Timeout) or "insufficient_quota" in str(error):
        kind = "lasting"
    else:
        kind = "passing" if status is None or status in (408, 429) or status >= 500 else "lasting"
    headers = [getattr(error, "litellm_response_headers", None), *(getattr(r, "headers", None) for r in responses)]
    return {"message": message[:LONGEST_MESSAGE], "status": status, "kind": kind, "retry_after": _pause(headers)}


def _causes(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _is_transport(error: BaseException) -> bool:
    return isinstance(error, OSError) or any(kind.__name__ == "TransportError" for kind in type(error).__mro__)


def _page_title(causes: list[BaseException]) -> str | None:
    """A proxy or gateway refuses with a web page."""
    for cause in causes:
        with suppress(RuntimeError):  # the body of a stream may not have been read
            text = getattr(getattr(cause, "response", None), "text", "")
            if found := re.match(r"(?is)\s*<.*?<title>([^<]+)", text[: 10 * LONGEST_MESSAGE]):
                return f"It sent a web page titled {' '.join(html.unescape(found[1]).split())!r}."
    return None


def _own_words(error: BaseException) -> str:
    """Without the names of the exceptions that litellm wrapped it in, or the JSON around it."""
    import json_repair

    text = re.sub(r"^(?:(?:litellm\.)?\w*(?:Error|Exception)\w*(?::| -)\s+)+", "", str(error)).strip()
    if start := re.match(r"(?:.{0,80}? - )?b?'?(?=[\[{])", text):
        body: Any = json_repair.loads(text[start.end() :][: 10 * LONGEST_MESSAGE])
        while isinstance(body, list | dict) and body:
            body = body[0] if isinstance(body, list) else body.get("error") or body.get("message") or body.get("detail")
        if isinstance(body, str) and body:
            return body
    return text or type(error).__name__


def _pause(headers: list[Any]) -> float | None:
    for each in filter(None, headers):
        with suppress(TypeError, ValueError):
            return max(0.0, float(each.get("retry-after")))
    return None
