"""Probes one server's protocol in each revision that it speaks, with a connection for each."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from tui_console.checks.findings import Finding
from tui_console.checks.probe.caller import SourceDownError
from tui_console.checks.probe.consoles import probing_console
from tui_console.checks.probe.examiner import STATELESS, Examiner, NoReplyError
from tui_console.checks.probe.plan import is_elsewhere
from tui_console.checks.probe.protocol import CHECKS
from tui_console.checks.probe.report import ServerReport
from tui_console.config.options import Options
from tui_console.config.tables.server import Revision, ServerSettings
from tui_console.servers.server import Server
from tui_console.tools.tool import Json

REVISIONS = [revision for revision in get_args(Revision) if revision[0].isdigit()]
FOREIGN_PAGE = {"Host": "rebound.invalid", "Origin": "http://rebound.invalid"}
"""The headers of a request that a web page makes to this machine under a name of its own."""


class ServerProbe:
    def __init__(
        self, options: Options, server: Server, timeout: float, start_timeout: float, harmless_call: Json | None
    ) -> None:
        """`server` has been up, and has been stopped since."""
        assert server.entry.settings
        self._options = replace(options, only=[server.name])
        self._name = server.name
        self._settings = server.entry.settings
        self._known_revision = server.facts["revision"]
        self._changes: Json = {"timeout": timeout, "start_timeout": start_timeout, "build": None}
        self._changes["command"] = self._settings.command
        self._harmless_call = harmless_call
        self._spoken: set[str] = set()

    async def run(self) -> ServerReport:
        settings = self._settings
        offers = REVISIONS if settings.protocol in ("auto", "legacy") else [settings.protocol]
        offers = [offer for offer in offers if offer < STATELESS or settings.protocol != "legacy"]
        if settings.command and settings.url:  # two of its processes would need the same port
            outcomes = [await self._examine(offer) for offer in offers]
        else:
            outcomes = await asyncio.gather(*map(self._examine, offers))
        if settings.command and not settings.url:
            for at, offer in enumerate(offers):
                if any(finding.rule == "start" for finding in outcomes[at][1]):  # perhaps over a lock that another held
                    outcomes[at] = await self._examine(offer)
        spoken = sorted({revision for revision, _ in outcomes if revision})
        return ServerReport(self._name, spoken, [*_merged(outcomes), *await self._foreign_origin()])

    async def _examine(self, offer: str) -> tuple[str, list[Finding]]:
        """Offer a revision, and run the checks in the one that the server agrees to, unless that has been done."""
        async with probing_console(self._options, lambda _: self._changes | {"protocol": offer}) as console:
            server = console.toolbox.sources[self._name]
            assert isinstance(server, Server)
            if server.state != "ready":
                return "", self._refusal(offer, server)
            exam = Examiner(console.toolbox, server, self._harmless_call)
            if exam.revision in self._spoken:
                return "", []
            self._spoken.add(exam.revision)
            server.traceback_wait = 0
            try:
                for check in CHECKS:
                    with suppress(NoReplyError):
                        await check(exam)
            except SourceDownError as error:
                exam.note("crash", "error", str(error))
            return exam.revision, console.config.secrets.mask(exam.findings)

    def _refusal(self, offer: str, server: Server) -> list[Finding]:
        """A server may refuse a revision, or know nothing of the other era. It must not die or hang otherwise."""
        assert server.failure
        is_other_era = (offer >= STATELESS) != (self._known_revision >= STATELESS)
        if offer != self._known_revision and (is_other_era or server.failure.kind not in ("crash", "timeout")):
            return []
        return [Finding(self._name, "start", "error", server.failure.message, offer, location=server.failure.location)]

    async def _foreign_origin(self) -> list[Finding]:
        settings = self._settings
        has_key = settings.api_key or settings.oauth or "authorization" in map(str.lower, settings.headers)
        if not (settings.url or "").startswith("http:") or is_elsewhere(settings) or has_key:
            return []

        def changes(settings: ServerSettings) -> Json:
            return self._changes | {"headers": settings.headers | FOREIGN_PAGE}

        async with probing_console(self._options, changes) as console:
            if console.toolbox.sources[self._name].state != "ready":
                return []
        cause = "It answers a request with a foreign Origin and Host, so any web page can call it. It must refuse that."
        return [Finding(self._name, "origin", "error", cause)]


def _merged(outcomes: list[tuple[str, list[Finding]]]) -> list[Finding]:
    """Give each finding once, and name its revisions unless it showed in all."""
    revisions: dict[Finding, list[str]] = {}
    for revision, findings in outcomes:
        for finding in dict.fromkeys(findings):
            revisions.setdefault(finding, []).append(revision)
    spoken = sum(bool(revision) for revision, _ in outcomes)
    return [
        replace(finding, place=", ".join(filter(None, [finding.place, *sorted(found)])))
        if len(found) < spoken
        else finding
        for finding, found in revisions.items()
    ]
