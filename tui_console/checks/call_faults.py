"""Judges how a call ended: with a result, with the tool's own refusal, or with a fault."""

import re
from dataclasses import dataclass, field

from tui_console.base.text import one_line
from tui_console.checks.findings import Severity
from tui_console.tools.call import Call
from tui_console.tools.tool import Failure, Location

STRAY_OUTPUT = "It prints to stdout, which must hold only the protocol. Print to stderr."
_UNCAUGHT = re.compile(
    r"""(?x)
      # JavaScript
      Cannot\ (read|set|destructure)\ propert | is\ not\ (a\ function|iterable) | Maximum\ call\ stack\ size
    | Invalid\ (array\ length|string\ length|time\ value|count\ value|regular\ expression:) | URI\ malformed
    | ^\w+\ is\ not\ defined$ | Cannot\ convert\ undefined\ or\ null | argument\ must\ be\ between\ \d
    | Reduce\ of\ empty\ array
      # Go, Java and C#
    | runtime\ error: | NullPointerException | IndexOutOf\w+Exception | Object\ reference\ not\ set
      # Python
    | Traceback\ \(most\ recent\ call\ last\) | '\w+'\ object\ (has\ no\ attribute|is\ not\ \w+) | unhashable\ type
    | (list|string|tuple)\ index\ out\ of\ range | unsupported\ operand\ type | not\ supported\ between\ instances
    | invalid\ literal\ for\ int | could\ not\ convert\ string\ to | values\ to\ unpack | maximum\ recursion\ depth
    | arg\ is\ an\ empty\ sequence | iterable\ argument\ is\ empty | is\ not\ JSON\ serializable
    | name\ '\w+'\ is\ not\ defined | math\ (domain|range)\ error
    | (?<=:\ )(float\ |integer\ )?(division|modulo)(\ or\ modulo)?\ by\ zero$
    | ^Error\ executing\ tool\ [^\s:]+:\ (?='[^']*'$)  # a KeyError
    """
)
"""What runtimes say of a bug. Most SDKs pass any exception's text on as if the tool had refused."""
_DELIBERATE = re.compile(r"Tool '[^']+' (failed|rejected arguments): ")
"""How the Python SDK 2 logs a refusal."""
_NAMED_ERROR = re.compile(r"([\w.]*(?:Error|Exception|Exit|Iteration))\b(?::.*|$)")
_OUTPUT_REFUSED = re.compile(r"(?i)output validation (error|failed)|outputSchema")
"""What an SDK says when it finds that the tool's result does not fit."""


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
    if failure.kind == "exception":
        named = _NAMED_ERROR.match(failure.message) or _NAMED_ERROR.match(failure.detail)
        said = re.sub(r" \([^()]+:\d+\)$", "", named[0]) if named else failure.message  # the finding gives the line
        return Fault("exception", _unhandled(said), location=failure.location, sign=named[1] if named else "")
    if is_from_a_server and not _DELIBERATE.search("\n".join(call.logs)):
        uncaught = _UNCAUGHT.search(failure.message)
        return uncaught and Fault("exception", _unhandled(failure.message), sign=uncaught[0])
    return None


def _unhandled(said: str) -> str:
    return f"Unhandled: {one_line(said, 300)}"


def _is_refused_by_us(failure: Failure, call: Call) -> bool:
    """Whether a call failed on the protocol though no JSON-RPC error came, as when its result breaks the schema."""
    bodies = [frame.body for frame in call.frames if frame.direction == "received" and isinstance(frame.body, dict)]
    return failure.kind == "protocol" and not any(body.get("error") for body in bodies)
