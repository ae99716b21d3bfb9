"""What a failed step shows."""

from tui_console.checks.scenarios.format.scenario import Outcome
from tui_console.checks.scenarios.running.matching import wrong_outcome
from tui_console.checks.scenarios.running.verdict import traceback_of
from tui_console.tools.call import Call
from tui_console.tools.tool import Result


def test_a_list_that_the_sdk_wrapped_is_compared_as_a_list():
    call = Call("crm.search", {})
    call.result = Result("Ida", {"result": [{"name": "Ida"}]})

    assert wrong_outcome(Outcome(result_json=[{"name": "Ada"}]), call).endswith('$[0].name is "Ida", not "Ada"')


def test_a_traceback_that_the_server_printed_is_shown_once():
    call = Call("crm.search", {})
    call.logs.extend(["Traceback:", "KeyError: 1"])
    call.result = Result.failed("It failed.", "At crm.py:3\nTraceback:\nKeyError: 1")
    assert traceback_of(call).count("KeyError") == 1

    call.logs.append("retrying")
    assert traceback_of(call).endswith("  retrying")
