"""Judges how a call ended: with a result, with the tool's own refusal, or with a fault."""

import re
from dataclasses import dataclass, field

from tui_console.base.text import one_line
from tui_console.checks.findings import Severity
from tui_console.tools.call import Call
from tui_console.tools.tool import Failure, Location

INTERNAL_ERROR = -32603
STRAY_OUTPUT = "It prints to stdout, which must hold only the protocol. Print to stderr."
_BUG = "(?:Type|Key|Index|Attribute|ZeroDivision|Overflow|Recursion|Name|UnboundLocal|Assertion|Reference|Range)Error"
_LOGGED_BUG = re.compile(rf"(?ms)Traceback \(most recent call last\).*^\W*({_BUG})\b|^({_BUG}): [^\n]*\n +at ")
_UNCAUGHT = re.compile(
    r"""(?x)
      ^Error\ executing\ tool\ [^\s:]+$ | ^Error\ calling\ tool\ '[^']+'   # the Python SDK 2, and FastMCP
    | Traceback\ \(most\ recent\ call\ last\)
    | Cannot\ (?:read|set|destructure)\ propert | is\ not\ (?:a\ function|iterable) | Maximum\ call\ stack\ size
    | Invalid\ (?:array\ length|string\ length|time\ value|count\ value|regular\ expression:) | URI\ malformed
    | ^\w+\ is\ not\ defined$ | Cannot\ convert\ undefined\ or\ null | argument\ must\ be\ between\ \d
    | runtime\ error: | NullPointerException | IndexOutOf\w+Exception | Object\ reference\ not\ set
    | '\w+'\ object\ (?:has\ no\ attribute|is\ not\ \w+) | index\ out\ of\ range | unsupported\ operand\ type
    | invalid\ literal\ for\ int | could\ not\ convert\ string\ to | values\ to\ unpack
    | not\ supported\ between\ instances | unhashable\ type | arg\ is\ an\ empty\ sequence | iterable\ argument\ is\ empty
    | maximum\ recursion\ depth | is\ not\ JSON\ serializable | name\ '\w+'\ is\ not\ defined
    | (?<=:\ )(?:float\ |integer\ )?(?:division|modulo)(?:\ or\ modulo)?\ by\ zero$ | math\ (?:domain|range)\ error
    | ^Error\ executing\ tool\ [^\s:]+:\ (?='[^']*'$)   # a KeyError
    """
)
"""What runtimes say of a bug. Most SDKs pass any exception's text on as if the tool had refused."""
_DELIBERATE = re.compile(r"Tool '[^']+' (failed|rejected arguments): ")
"""How the Python SDK 2 logs a refusal."""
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
    code = _error_code(call)
    message = re.sub(r" \(error -?\d+\)$", "", failure.message)
    if failure.kind == "timeout":
        return Fault("hang", failure.message)
    if failure.kind in ("crash", "unavailable"):
        return Fault("crash", failure.message, location=failure.location)
    if failure.kind == "exception":
        return _exception(failure.message, failure, sign=message.partition(":")[0])
    if not call.frames:  # a plugin's failure is what its kind says
        return None
    if (failure.kind == "protocol" and code is None) or _OUTPUT_REFUSED.search(message):
        return Fault("output-schema", failure.message)
    log = "\n".join(call.logs)
    if _DELIBERATE.search(log):
        return None
    if uncaught := _UNCAUGHT.search(message) or _LOGGED_BUG.search(log):
        logged = re.findall(r"(?m)^\W*([\w.]*(?:Error|Exception)\b: .*)$", failure.detail or log)
        sign = uncaught[uncaught.lastindex or 0]
        return _exception(logged[0] if logged else failure.message, failure, sign)
    return _exception(failure.message, failure, sign="") if code == INTERNAL_ERROR else None


def _exception(said: str, failure: Failure, sign: str) -> Fault:
    return Fault("exception", f"Unhandled: {one_line(said, 300)}", location=failure.location, sign=sign)


def _error_code(call: Call) -> object:
    """Give the code of the JSON-RPC error that ended a call, if one did."""
    errors = [
        frame.body.get("error")
        for frame in call.frames
        if frame.direction == "received" and isinstance(frame.body, dict)
    ]
    return next((error.get("code", INTERNAL_ERROR) for error in errors if isinstance(error, dict)), None)
