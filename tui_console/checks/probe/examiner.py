"""Sends a server the requests of the protocol checks, and notes what is wrong with any answer, whatever was asked."""

from typing import NamedTuple

from tui_console.base.text import one_line
from tui_console.checks.findings import Finding, Severity
from tui_console.checks.probe.caller import ensure_up
from tui_console.servers.errors import ServerError
from tui_console.servers.server import Server
from tui_console.tools.tool import Json, Location
from tui_console.tools.toolbox import Toolbox

STATELESS = "2026-07-28"


class Reply(NamedTuple):
    result: Json | None = None
    code: int | None = None
    message: str = ""
    """The error's, where there is no result."""


class NoReplyError(Exception):
    """The server crashed or stayed silent, which has been noted. The check that asked ends here."""


class Examiner:
    def __init__(self, toolbox: Toolbox, server: Server, harmless_call: Json | None) -> None:
        self.server = server
        self.harmless_call = harmless_call
        """The parameters of a `tools/call` that may be sent."""
        self.revision: str = server.facts["revision"]
        self.is_stateless = self.revision >= STATELESS
        self.findings: list[Finding] = []
        self.listed: dict[str, list[Json]] = {}
        """The entries of each list, once it has been walked."""
        self._toolbox = toolbox

    def offers(self, *path: str) -> bool:
        """Whether the server declares a capability, or a part of one."""
        value = self.server.facts.get("capabilities")
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        return value is not None and value is not False

    def note(self, rule: str, severity: Severity, cause: str, place: str = "", at: Location | None = None) -> None:
        self.findings.append(Finding(self.server.name, rule, severity, cause, place, location=at))

    def fault_in(self, method: str, result: Json) -> str | None:
        """Say how a result breaks the protocol's schema. That needs the SDK, which a probe of plugins does not load."""
        from tui_console.servers.client.strict import result_fault

        return result_fault(method, self.revision, result)

    async def ask(self, method: str, params: Json, about: str = "") -> Reply:
        """Send a request, which `about` describes for a finding. Raises NoReplyError and SourceDownError."""
        await ensure_up(self._toolbox, self.server)
        place = about or method
        try:
            result = await self.server.request(method, params)
        except ServerError as error:
            failure = error.failure
            if failure.kind == "timeout":
                self.note("hang", "error", "No answer came. Each request must get a result or an error.", place)
                await self.server.restart()
            elif failure.kind == "crash":
                self.note("crash", "error", failure.message, place, failure.location)
            elif error.code is None and failure.kind == "protocol":
                self.note("malformed-result", "error", failure.message, place)
            else:
                return Reply(code=error.code, message=one_line(failure.message))
            raise NoReplyError from error
        if fault := self.fault_in(method, result):
            self.note("malformed-result", "error", f"The result breaks the protocol's schema: {fault}.", place)
        return Reply(result)
