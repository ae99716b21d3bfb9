import json
import sys
from pathlib import Path

import pytest

from tests.support import tuiconsole, write
from tui_console.base.errors import UserError
from tui_console.checks.probe import protocol
from tui_console.checks.probe.plan import Plan
from tui_console.checks.probe.run import probe
from tui_console.config.options import Options

SHOP = '''
    from typing import Annotated
    from pydantic import Field
    from tui_console import Context, ToolError, tool

    class ShopPlugin:
        @tool(read_only=True)
        def share(self, total: int, people: int, note: str = "") -> float:
            """Split a bill."""
            return min(max(total, 0), 99) / people

        @tool(read_only=True)
        async def order(self, number: Annotated[int, Field(ge=1)], ctx: Context) -> str:
            """Get an order."""
            if number > 5:
                raise ToolError("No such order.")
            return await ctx.ask_model("Describe it.")

        @tool
        def refund(self, number: int) -> None:
            """Refund an order."""
            open("refunded", "w").close()

        @tool(read_only=True)
        def fetch(self, pages: list[dict[str, str]], base_url: str = "") -> None:
            """Fetch pages."""
'''


async def probed(*bugs, targets=(), **plan):
    words = ["-S", str(Path(__file__).with_name("server.py")), *bugs]
    write("config.toml", f"[servers.s]\ncommand = {json.dumps(sys.executable)}\nargs = {json.dumps(words)}")
    return await probe(Options(trust=True, only=["s"]), Plan(targets, **{"inputs": 40} | plan), print)


def summary(report):
    return sorted((finding.rule, finding.severity) for finding in report.findings)


async def test_a_sound_server_has_no_findings_and_its_unmarked_tool_is_never_called():
    report = await probed()
    assert report.findings == []
    assert (report.servers[0].revisions, report.skipped) == (
        ["2025-06-18", "2025-11-25"],
        {"s.wipe": "not marked read-only"},
    )
    [tool] = report.tools
    assert tool.calls == 41 and 0 < tool.results < 41 and 0 < tool.median_ms <= tool.p95_ms
    assert not Path("wiped").exists() and not Path("fetched").exists()


async def test_a_tool_that_may_change_something_needs_its_name_and_consent():
    with pytest.raises(UserError, match=r"s\.wipe was skipped: not marked read-only.*--yes"):
        await probed(targets=["wipe"])
    assert "s.wipe" in (await probed(targets=["s"], is_confirmed=True, inputs=1)).skipped
    assert not Path("wiped").exists()
    report = await probed(targets=["s.wipe"], is_confirmed=True)
    assert ([tool.tool for tool in report.tools], report.servers, Path("wiped").exists()) == (["s.wipe"], [], True)


async def test_a_server_elsewhere_is_not_even_started():
    write("config.toml", "[servers.far]\ncommand = 'mcp-remote'\nargs = ['https://crm.invalid/mcp']")
    report = await probe(Options(trust=True, only=["far"]), Plan(), print)
    assert (report.skipped, report.findings, report.has_evidence) == ({"far": "not on this machine"}, [], False)


@pytest.mark.parametrize(
    ("bug", "rule", "severity", "arguments"),
    [
        ("crash", "crash", "error", {"n": 41}),
        ("internal", "exception", "error", {"n": 41}),
        ("javascript", "exception", "error", {"n": 1, "text": "'"}),
        ("wide", "exception", "error", {"n": 1, "text": "a" * 81}),
        ("refused-result", "malformed-result", "error", {"n": 41}),
        ("output", "output-schema", "error", {"n": 41}),
        ("large", "large-result", "warning", {"n": 51}),
        ("lax", "accepts-invalid", "warning", {"n": 0}),
        ("chatty", "stdout", "error", None),
    ],
)
async def test_a_fault_of_a_tool_is_found_and_shrunk(bug, rule, severity, arguments):
    [finding] = (await probed(bug, targets=["s.repeat"])).findings
    assert (finding.tool, finding.rule, finding.severity, finding.arguments) == ("s.repeat", rule, severity, arguments)


async def test_a_hang_is_stopped_and_the_server_is_started_again(monkeypatch):
    monkeypatch.setattr("tui_console.checks.probe.tool_probe.SHRINKING_SECONDS", 0)
    report = await probed("hang", targets=["s.repeat"], timeout=1, inputs=8)
    [finding] = report.findings
    assert (finding.rule, finding.arguments["n"] > 40, report.tools[0].results > 1) == ("hang", True, True)


async def test_each_slip_of_the_protocol_is_found_once(monkeypatch):
    monkeypatch.setattr(protocol, "EXIT_SECONDS", 0.2)
    report = await probed(
        "versionless", "pingless", "endless", "any-tool", "dead", "logging", "code", "clinging", inputs=1
    )
    assert summary(report) == [
        ("capability", "error"),
        ("closed-input", "warning"),
        ("error-code", "warning"),
        ("handshake", "error"),
        ("paging", "error"),
        ("ping", "error"),
        ("prompt", "error"),
        ("resource", "error"),
        *[("unknown-tool", "error")] * 2,
    ]
    report = await probed("agreeable", "talkative", "any-method", "null", inputs=1)
    assert {"handshake", "json-rpc", "unknown-method", "paging"} <= {finding.rule for finding in report.findings}
    assert summary(await probed("fragile", inputs=1)) == [("crash", "error")]


async def test_a_crash_in_one_check_is_not_blamed_on_the_next():
    [finding] = (await probed("nameless", inputs=1)).findings
    assert (finding.rule, finding.place) == ("crash", "a call with no name")


async def test_an_exception_in_a_prompt_is_an_error():
    assert summary(await probed("prompt", inputs=1)) == [("prompt", "error")]


async def test_a_server_that_says_more_than_the_log_keeps_is_not_faulted():
    assert (await probed("many", inputs=1)).findings == []


def test_the_command_names_the_authors_line_and_saves_a_test_that_passes_once_the_bug_is_mended():
    shop = write("shop.py", SHOP)
    done = tuiconsole("probe", "--plugin", "shop.py", "--save", "--json")
    report = json.loads(done.stdout)
    [finding] = report["findings"]
    assert (done.returncode, finding["tool"], finding["arguments"]) == (1, "shop.share", {"total": 0, "people": 0})
    assert "ZeroDivisionError" in finding["message"] and finding["location"].endswith("shop.py:9")
    assert {entry["tool"]: entry["reason"] for entry in report["skipped"]} == {
        "shop.refund": "not marked read-only",
        "shop.fetch": "takes a URL or a host",
    }
    assert sorted(path.name for path in Path().iterdir() if path.name != "__pycache__") == [
        Path(report["saved"][0]).name,
        "shop.py",
    ]
    assert tuiconsole("test").returncode == 1
    mended = "if not people:\n            raise ToolError('Nobody to pay.')\n        return min("
    shop.write_text(shop.read_text().replace("return min(", mended))
    assert tuiconsole("test").returncode == 0


async def test_a_call_in_a_scenario_gets_the_probe_past_the_tools_first_check():
    write(
        "shop.py",
        SHOP.replace("return min(", "if note != 'table 7': raise ToolError('Which table?')\n            return min("),
    )
    options, plan = Options(plugins=["shop.py"], only=["shop"]), Plan(["shop.share"], inputs=30)
    assert (await probe(options, plan, print)).tools[0].results == 0
    write("tests/a.scenario.toml", "[[step]]\ncall = 'share'\narguments = { total = 9, people = 3, note = 'table 7' }")
    [finding] = (await probe(options, plan, print)).findings
    assert finding.arguments == {"total": 0, "people": 0, "note": "table 7"}


async def test_a_role_narrows_what_is_probed():
    write("shop.py", SHOP)
    write("config.toml", "[roles.clerk]\ntools = ['shop.order']")
    report = await probe(Options(plugins=["shop.py"], role="clerk", trust=True), Plan(inputs=5), print)
    assert ([tool.tool for tool in report.tools], report.findings, report.skipped) == (["shop.order"], [], {})
