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
OFFERS = {"auto": REVISIONS, "legacy": [revision for revision in REVISIONS if revision < STATELESS]}
"""The revisions to offer, by the server's `protocol`."""
FOREIGN_PAGE = {"Host": "rebound.invalid", "Origin": "http://rebound.invalid"}
"""The headers of a request that a web page makes to this machine under a name of its own."""


class ServerProbe:
    def __init__(self, options: Options, server: Server, timeout: float, start_timeout: float) -> None:
        """`server` is up, in the console that probes its tools."""
        assert server.entry.settings
        self._options = replace(options, only=[server.name])
        self._name = server.name
        self._settings = settings = server.entry.settings
        self._known_revision = server.facts["revision"]
        self._changes: Json = {
            "timeout": timeout,
            "start_timeout": start_timeout,
            "build": None,
            "command": settings.command,
        }
        self._is_plugin = server.section == "plugins"
        self._waiting = (
            [self._known_revision] if self._is_plugin else list(OFFERS.get(settings.protocol, [settings.protocol]))
        )
        self._outcomes: dict[str, tuple[str, list[Finding]]] = {}
        self._spoken: set[str] = set()
        self._harmless_call: Json | None = None
        self._background: list[asyncio.Task[None]] = []

    def begin(self, harmless_call: Json) -> None:
        """Take a call that the checks may send. Over stdio they start now, beside the calls of the other tools."""
        if not self._harmless_call:
            self._harmless_call = harmless_call
            if not self._settings.url:
                self._background.append(asyncio.create_task(self._work()))

    async def stop(self) -> None:
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)

    async def finish(self) -> ServerReport:
        """Check the remaining revisions, once the console that probed the tools has closed."""
        needs_its_port = self._settings.command and self._settings.url
        self._background += [asyncio.create_task(self._work()) for _ in range(1 if needs_its_port else 2)]
        await asyncio.gather(*self._background)
        for offer, (_, findings) in self._outcomes.items():
            if not self._settings.url and any(finding.rule == "start" for finding in findings):
                self._outcomes[offer] = await self._examine(offer)  # another of its processes may have held a lock
        outcomes = [outcome for _, outcome in sorted(self._outcomes.items())]
        findings = [*_merged(outcomes), *await self._foreign_origin()]
        return ServerReport(self._name, sorted(self._spoken), findings, self._is_plugin)

    async def _work(self) -> None:
        while self._waiting:
            offer = self._waiting.pop(0)
            self._outcomes[offer] = await self._examine(offer)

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
