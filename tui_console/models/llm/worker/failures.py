"""Turns litellm's exceptions into the provider's own words, and into what can be done about them."""

import html
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from litellm import exceptions

from tui_console.base import http
from tui_console.models.llm.messages import Failure, FailureKind
from tui_console.models.llm.worker.internals import ErrorBodyError
from tui_console.tools.tool import Json

LONGEST_MESSAGE = 2000
LONGEST_BODY = 20_000

_WORDS: dict[FailureKind, str] = {
    # Most of these mention a length or tools too, but neither a shorter history nor prompted calling would help.
    "lasting": r"\b(?:tools|functions)(?:\[\d+\]|\.\d+)|description\W+(?:\w+\W+){0,4}(?:too long|exceeds|length)"
    r"|insufficient_quota|with reasoning_effort",
    "bad_call": r"tool_use_failed|output_parse_failed|error parsing tool call|failed to parse (?:tool call|input at)",
    "too_long": r"context[ _](?:length|size|window)|(?:prompt|input) is too long|exceeds the maximum number of tokens"
    r"|maximum prompt length|reduce the length of the messages|exceeded model token limit|range of input length"
    r"|request too large",
    "no_tools": r"(?:not|n't) support(?:ed)?\W+(?:\w+\W+){0,3}(?:tool|function)(?:s\b|[ _-](?:use|call|choice))"
    r"|(?:tools|(?:tool|function)[ _-](?:use|call\w*))\W+(?:\w+\W+){0,3}(?:not (?:supported|enabled)|unsupported)"
    r"|(?:unsupported|unknown|unrecognized) (?:param\w*|field|request argument supplied)\W+tools\b(?![.\[])"
    r"|requires --(?:jinja|enable-auto-tool-choice)|no endpoints found that support tool",
}
"""How providers word each kind of refusal. The first that fits counts."""
_FIELD = r"\b(reasoning_(?:content|details|effort)|stream_options|max_tokens|temperature|top_p|seed|strict)\b"
_REFUSED_FIELD = re.compile(
    rf"(?i)(?:unsupported|unknown|unrecognized|unexpected) (?:param\w*|value|field|name|key\w*|request argument\s*\w*)"
    rf"\W+(?:[\w\[\]]+\.)*{_FIELD}"
    rf"|{_FIELD}\W+(?:\w+\W+){{0,2}}(?:unsupported|not supported|extra inputs|deprecated for this model)"
    rf"|extra inputs are not permitted\W+field\W+(?:[\w\[\]]+\.)*{_FIELD}"
)
_NO_STREAM: dict[str, tuple[FailureKind, str]] = {
    "application/json": ("no_stream", "The answer was no stream, or broke off before its end."),
    "text/html": ("lasting", "The answer is a web page, so that is not the API's address."),
}


def plain_failure(kind: FailureKind, message: str) -> Failure:
    return Failure(kind=kind, message=message, status=None, retry_after=None, field=None)


def unfinished(content_type: str) -> Failure:
    """Describe an answer that was taken for a stream, and did not end as one does."""
    broke_off: tuple[FailureKind, str] = ("passing", "The answer broke off before its end.")
    return plain_failure(*_NO_STREAM.get(content_type.partition(";")[0], broke_off))


def describe_failure(error: BaseException, content_type: str = "") -> Failure:
    causes = list(http.causes(error))
    if isinstance(error, exceptions.Timeout):
        return plain_failure("lasting", "No answer came in time. The limit is `timeout` under [model].")
    if "before a finish_reason" in str(error):
        return unfinished(content_type)
    if lost := next((cause for cause in reversed(causes) if _is_transport(cause)), None):
        return plain_failure("passing", f"The connection was not made, or broke off: {http.reason(lost)}.")
    body = _error_body(causes)
    message = _page_title(causes) or _own_words(body, getattr(error, "original_exception", None) or error)
    status = next((code for code in (body.get("status_code"), body.get("code")) if code in range(400, 600)), None)
    if not isinstance(error, exceptions.MidStreamFallbackError) or status is None:  # else the HTTP status was 200
        status = getattr(error, "status_code", status)
    refused = _REFUSED_FIELD.search(message) if status in (400, 422) else None
    return Failure(
        kind=_kind(error, status, f"{body.get('code')} {body.get('param')} {message}"),
        message=_with_details(message, body)[:LONGEST_MESSAGE],
        status=status,
        retry_after=_pause(causes, body, message),
        field="".join(refused.groups("")).lower() if refused else None,
    )


def _kind(error: BaseException, status: int | None, words: str) -> FailureKind:
    said = next((kind for kind, pattern in _WORDS.items() if re.search(pattern, words, re.I)), None)
    if status == 429 and said != "lasting" and not re.search("(?i)request too large", words):
        return "rate_limit"
    if said:
        return said
    if status == 413 or isinstance(error, exceptions.ContextWindowExceededError):
        return "too_long"
    if status is None and isinstance(error, ErrorBodyError):
        return "lasting"
    return "passing" if status is None or status == 408 or status >= 500 else "lasting"


def _is_transport(error: BaseException) -> bool:
    return isinstance(error, OSError) or any(kind.__name__ == "TransportError" for kind in type(error).__mro__)


def _response_texts(causes: list[BaseException]) -> list[str]:
    texts = []
    for cause in causes:
        with suppress(RuntimeError):  # the body of a stream may not have been read
            texts.append(getattr(getattr(cause, "response", None), "text", "")[:LONGEST_BODY])
    return texts


def _page_title(causes: list[BaseException]) -> str | None:
    """Name the web page with which a proxy or gateway refused."""
    for text in _response_texts(causes):
        if found := re.match(r"(?is)\s*<.*?<title>([^<]+)", text):
            return f"It sent a web page titled {' '.join(html.unescape(found[1]).split())!r}."
    return None


def _error_body(causes: list[BaseException]) -> Json:
    """Find the provider's error object. By provider, litellm keeps it as data, in the response or in a message."""
    import json_repair

    bodies = [getattr(cause, "body", None) for cause in causes]
    for text in [*_response_texts(causes), *map(_unwrapped, causes)]:
        if start := re.match(r"(?:.{0,80}? - )?b?'?\s*(?=[\[{])", text):
            bodies.append(json_repair.loads(text[start.end() :][:LONGEST_BODY]))
    for body in bodies:
        body = body[0] if isinstance(body, list) and body else body
        if isinstance(body, dict) and body:
            return body["error"] if isinstance(body.get("error"), dict) else body
    return {}


def _unwrapped(error: BaseException) -> str:
    """Give an exception's text, without the names of those that litellm wrapped it in."""
    return re.sub(r"^(?:(?:litellm\.)?\w*(?:Error|Exception)\w*(?::| -)\s+)+", "", str(error)).strip()


def _own_words(body: Json, error: BaseException) -> str:
    said = (body.get(key) for key in ("message", "error", "detail"))
    return next((each for each in said if each and isinstance(each, str)), _unwrapped(error) or type(error).__name__)


def _with_details(message: str, body: Json) -> str:
    """Add what Groq's model wrote, and what the provider behind OpenRouter said."""
    metadata = body.get("metadata")
    if upstream := isinstance(metadata, dict) and metadata.get("raw"):
        message += f" ({upstream})"
    if written := body.get("failed_generation"):
        message += f" The model wrote: {written}"
    return message


def _pause(causes: list[BaseException], body: Json, message: str) -> float | None:
    """Read the seconds that the provider asks us to wait: in a header, in Google's RetryInfo, or in words."""
    headers: list[Any] = [getattr(cause, "litellm_response_headers", None) for cause in causes]
    headers += [getattr(getattr(cause, "response", None), "headers", None) for cause in reversed(causes)]
    for each in filter(None, headers):
        with suppress(TypeError, ValueError):
            return max(0.0, float(each.get("retry-after-ms")) / 1000)
        with suppress(TypeError, ValueError):
            return max(0.0, float(each.get("retry-after")))
        with suppress(TypeError, ValueError):
            return max(0.0, parsedate_to_datetime(each.get("retry-after")).timestamp() - time.time())
    pattern = r"(?i)(?:retryDelay\W+|(?:try again|retry) (?:in|after) )(?:(\d+)m(?=\d))?(\d+(?:\.\d+)?) ?(ms|s)"
    if found := re.search(pattern, f"{body.get('details')} {message}"):
        return int(found[1] or 0) * 60 + float(found[2]) / (1000 if found[3] == "ms" else 1)
    return None
