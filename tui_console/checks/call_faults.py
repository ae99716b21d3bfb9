"""Judges how a call ended: with a result, with the tool's own refusal, or with a fault."""

import re
from dataclasses import dataclass, field

from tui_console.base.text import one_line
from tui_console.checks.findings import Severity
from tui_console.tools.call import Call
from tui_console.tools.tool import Failure, Location

_OF_A_BUG = re.compile(
    r"""(?x)
      # JavaScript
      Cannot\ (read|set|destructure)\ propert | is\ not\ (a\ function|iterable) | Maximum\ call\ stack\ size
    | Invalid\ (array\ length|string\ length|count\ value) | ^\w+\ is\ not\ defined$ | Reduce\ of\ empty\ array
    | Cannot\ convert\ undefined\ or\ null | argument\ must\ be\ between\ \d | Assignment\ to\ constant
    | before\ initialization | Converting\ circular\ structure | serialize\ a\ BigInt
      # Go, Java and C#
    | runtime\ error: | NullPointerException | IndexOutOf\w+Exception | Object\ reference\ not\ set
      # Python
    | Traceback\ \(most\ recent\ call\ last\) | '\w+'\ object\ (has\ no\ attribute|is\ not\ \w+) | unhashable\ type
    | (list|string|tuple)\ index\ out\ of\ range | unsupported\ operand\ type | not\ supported\ between\ instances
    | values\ to\ unpack | maximum\ recursion\ depth | arg\ is\ an\ empty\ sequence | iterable\ argument\ is\ empty
    | is\ not\ JSON\ serializable | name\ '\w+'\ is\ not\ defined | can\ only\ concatenate | indices\ must\ be\ integers
    | required\ positional\ argument | cannot\ access\ local\ variable | pop\ from\ (an\ )?empty | has\ no\ len\(
    """
)
"""What runtimes say of a bug. Most SDKs pass any exception's text on as if the tool had refused."""
_OF_BAD_INPUT = re.compile(
    r"""(?x)
    ^(?:(?:MCP\ error|Error)\b[^:\n]*:\ )*  # what an SDK, or a handler for every error, puts first
    (?: Invalid\ (time\ value|regular\ expression:) | URI\ malformed
      | invalid\ literal\ for\ int | could\ not\ convert\ string\ to | math\ (domain|range)\ error
      | (float\ |integer\ )?(division|modulo)(\ or\ modulo)?\ by\ zero$ | date\ value\ out\ of\ range
      | (Python\ )?int\ too\ large\ to | missing\ \),\ unterminated | unterminated\ character\ set
      | (?P<key>'[^']*')$  # a KeyError
    )"""
)
"""What runtimes say of a wrong value. After words of the author's own, as in "Bad count: …", it is a refusal."""
_DELIBERATE = re.compile(r"Tool '[^']+' (failed|rejected arguments): ")
"""How the Python SDK 2 logs a refusal."""
_NAMED_ERROR = re.compile(r"([\w.]*(?:Error|Exception|Exit|Iteration))\b(?::.*|$)")
_OUTPUT_REFUSED = re.compile(r"(?i)output validation (error|failed)|outputSchema")
"""What an SDK says when it finds that the tool's result does not fit its schema."""
_RESULT_REFUSED = re.compile(r"Invalid tools/call result|validation errors? for (CallToolResult|(Text|Image)Content)")
"""What an SDK says when it finds that the tool's result breaks the protocol."""


@dataclass(frozen=True)
class Fault:
    """Two faults are equal if they are likely the same bug."""

    rule: str
    cause: str = field(compare=False)
    severity: Severity = "error"
    location: Location | None = None
    sign: str = ""
    """What tells it from other faults of its rule, in words that do not vary with the input."""


def error_in(call: Call) -> Fault | None:
    """Find the error in a call that has ended. A result, or the tool's own refusal, is none."""
    assert call.result
    failure = call.result.failure
    if failure and (fault := _failure_fault(failure, call)):
        return fault
    if call.result.flaws:
        return Fault("malformed-result", f"The result breaks the protocol: {'; '.join(call.result.flaws)}.")
    return None


def _failure_fault(failure: Failure, call: Call) -> Fault | None:
    if failure.kind == "timeout":
        return Fault("hang", failure.message)
    if failure.kind in ("crash", "unavailable"):
        return Fault("crash", failure.message, location=failure.location)
    is_from_a_server = bool(call.frames)
    if is_from_a_server and (_OUTPUT_REFUSED.search(failure.message) or _is_refused_by_us(failure, call)):
        return Fault("output-schema", failure.message)
    if is_from_a_server and _RESULT_REFUSED.search(failure.message):
        return Fault("malformed-result", f"Its SDK refuses the result: {one_line(failure.message, 300)}")
    if failure.kind == "exception":
        named = _NAMED_ERROR.match(failure.message) or _NAMED_ERROR.match(failure.detail)
        said = re.sub(r" \([^()]+:\d+\)$", "", named[0]) if named else failure.message  # the finding gives the line
        return Fault("exception", _unhandled(said), location=failure.location, sign=named[1] if named else "")
    if is_from_a_server and not _DELIBERATE.search("\n".join(call.logs)):
        sign = runtime_words(failure.message)
        return Fault("exception", _unhandled(failure.message), sign=sign) if sign else None
    return None


def runtime_words(message: str) -> str | None:
    """Find in an error's message the words by which a runtime reports an exception that nobody handled."""
    if found := _OF_BAD_INPUT.match(message):
        return "KeyError" if found["key"] else found[0]
    return found[0] if (found := _OF_A_BUG.search(message)) else None


def _unhandled(said: str) -> str:
    return f"Unhandled: {one_line(said, 300)}"


def _is_refused_by_us(failure: Failure, call: Call) -> bool:
    """Whether a call failed on the protocol though no JSON-RPC error came, as when its result breaks the schema."""
    bodies = [frame.body for frame in call.frames if frame.direction == "received" and isinstance(frame.body, dict)]
    return failure.kind == "protocol" and not any(body.get("error") for body in bodies)
