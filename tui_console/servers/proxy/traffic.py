"""Puts one client's session with a server together from its capture, as calls, frames and logs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from tui_console.servers.client.content import progress, tool_result
from tui_console.servers.client.fields import Fields, member
from tui_console.servers.client.messages import rpc_error, summary
from tui_console.servers.proxy.frames import key
from tui_console.servers.proxy.records import client_of
from tui_console.servers.tracebacks import LATE_LINES, from_log, locate
from tui_console.tools import schema
from tui_console.tools.call import Call, CallState, Frame, Log
from tui_console.tools.tool import Json, Result

MAX_OPEN, MAX_FLAWS = 1000, 50


class _OpenRequest(NamedTuple):
    message: Json
    time: float
    call: Call | None


class Traffic:
    def __init__(self, header: Json) -> None:
        self.header = header
        self.client = str(header.get("client") or "")
        self.last_active: float = header["time"]
        self.frames: Log[Frame] = Log()
        self.logs: Log[str] = Log()
        self.flaws: dict[str, None] = {}
        self.tools: dict[str, Json] = {}
        """The tools as the server last listed them. A new listing makes a new dict."""
        self.introductions: dict[str, Any] = {}
        """What the client and the server have said of themselves."""
        self.running: dict[Call, str] = {}
        """Each call that has not ended, with its tool's name."""
        self._requests: dict[tuple[bool, str], _OpenRequest] = {}
        self._aliases: dict[str, Call] = {}
        """The running calls, by the progress tokens, tasks and retries that refer to them."""
        self._latest: Call | None = None

    def add(self, record: Json) -> list[Call]:
        """Take in a record, and return the calls that it begins or changes."""
        self.last_active = record["time"]
        if isinstance(message := record.get("frame"), dict):
            call = self._add_frame(record, message)
            return [call] if call else []
        if "dropped" in record:
            self.frames.append(Frame("note", f"{record['dropped']} frames were not captured", time=record["time"]))
        elif "text" in record:
            if record.get("from") != "stderr":
                self._flag(f"The {record.get('from')} wrote a line that is not JSON-RPC: {str(record['text'])[:200]}")
            return self._log(str(record["text"]), record["time"])
        return []

    def abandon(self) -> list[Call]:
        """End the calls of a proxy that has gone."""
        result = Result.failed("The proxy ended before an answer came.")
        return [self._end(call, "cancelled", result, self.last_active) for call in list(self.running)]

    def _add_frame(self, record: Json, message: Json) -> Call | None:
        is_sent, when, request = record.get("from") == "client", record["time"], None
        method, number = message.get("method"), key(message.get("id"))
        if not isinstance(method, str):
            request = self._requests.pop((not is_sent, number), None)
            call = request.call if request else None
            if not is_sent:
                self._hear_answer(request, record, message)
        elif "id" in message:
            call = self._hear_request(method, message, record) if is_sent else self._only_running()
            self._requests[is_sent, number] = _OpenRequest(message, when, call)
            if len(self._requests) > MAX_OPEN:
                del self._requests[next(iter(self._requests))]
        else:
            call = self._hear_notification(is_sent, method, message.get("params"), when)
        words = summary(message, summary(request.message) if request else None)
        words += ", from the proxy" if record.get("from") == "proxy" else ""
        ms = (when - request.time) * 1000 if request else None
        frame = Frame("sent" if is_sent else "received", words, message, when, ms)
        for log in (self.frames, *([call.frames] if call else [])):
            log.append(frame)
        for flaw in _texts(record.get("flaws")):
            self._flag(f"From the {record.get('from')}: {flaw}.")
        return call

    def _hear_request(self, method: str, message: Json, record: Json) -> Call | None:
        params = message.get("params")
        if name := client_of(message):
            self.client = name
            self.introductions["Client"] = params if method == "initialize" else member(params, "_meta")
        if method != "tools/call":
            return self._aliases.get(f"task {member(params, 'taskId')}")
        name, arguments = str(member(params, "name") or "(too large to capture)"), member(params, "arguments")
        is_retry = member(params, "requestState") or member(params, "inputResponses")
        if not (call := self._aliases.pop(f"retry {name}", None) if is_retry else None):
            arguments = arguments if isinstance(arguments, dict) else {}
            call = Call(name, arguments, sent=arguments, state="running", started=record["time"], is_stored=True)
            self.running[call] = name
            if len(self.running) > MAX_OPEN:
                self._end(
                    next(iter(self.running)), "cancelled", Result.failed("No answer was captured."), record["time"]
                )
        if (token := member(params, "_meta", "progressToken")) is not None:
            self._aliases[f"progress {token}"] = call
        return call

    def _hear_answer(self, request: _OpenRequest | None, record: Json, message: Json) -> None:
        result, method = message.get("result"), request and request.message["method"]
        if method in ("initialize", "server/discover") and result:
            self.introductions["Server"] = result
        if isinstance(tools := member(result, "tools"), list):
            earlier = self.tools if request and member(request.message, "params", "cursor") else {}
            self.tools = earlier | {str(tool.get("name")): tool for tool in tools if isinstance(tool, dict)}
        if not (request and (call := request.call) and call in self.running):
            return
        status, when = member(result, "status"), record["time"]
        if method == "tools/call" and (task := member(result, "task", "taskId") or member(result, "taskId")):
            self._aliases[f"task {task}"] = call
        elif member(result, "resultType") == "input_required":
            self._aliases[f"retry {self.running[call]}"] = call
        elif method in ("tools/call", "tasks/result"):
            self._finish(call, record, message)
        elif status == "cancelled":
            self._end(call, "cancelled", Result.failed("The task was cancelled."), when)
        elif member(result, "result") or member(result, "error"):
            self._finish(call, record, result or {})

    def _hear_notification(self, is_sent: bool, method: str, params: Any, when: float) -> Call | None:
        call = self._aliases.get(f"progress {member(params, 'progressToken')}")
        if method == "notifications/progress" and call:
            call.progress = progress(Fields(params))
            return call
        if method == "notifications/cancelled":
            request = self._requests.pop((is_sent, key(member(params, "requestId"))), None)
            if is_sent and request and request.call in self.running and request.message["method"] == "tools/call":
                return self._end(request.call, "cancelled", Result.failed("The client cancelled it."), when)
        if method == "notifications/message":
            self._log(f"{member(params, 'level')}: {member(params, 'data')}", when)
        return None if "list_changed" in method else self._only_running()

    def _finish(self, call: Call, record: Json, answer: Json) -> None:
        tool = self.tools.get(self.running[call], {})
        if "bytes" in record:
            cut = f"Only the start of its {record['bytes']:,} bytes was captured. Rerun it to see the whole."
            result = Result(str(record.get("text")), flaws=(cut,))
        elif error := answer.get("error"):
            result = Result(failure=rpc_error(error).failure)
        else:
            output_schema = tool.get("outputSchema")
            result = tool_result(answer.get("result"), output_schema if isinstance(output_schema, dict) else None)
        if result.failure:
            log = result.failure.message if record.get("from") == "proxy" else "\n".join(call.logs)
            failure = locate(from_log(result.failure, log))
            if record.get("from") == "proxy":
                failure = replace(failure, message=failure.message.partition("\n")[0])
            result = replace(result, failure=failure)
        flaws = (*result.flaws, *_texts(record.get("flaws")), *_argument_flaws(call, tool))
        self._end(call, "failed" if result.failure else "ok", replace(result, flaws=flaws), record["time"])

    def _end(self, call: Call, state: CallState, result: Result, when: float) -> Call:
        call.state = state
        call.result = result
        call.ms = (when - call.started) * 1000
        del self.running[call]
        self._aliases = {alias: other for alias, other in self._aliases.items() if other is not call}
        self._latest = call
        return call

    def _log(self, line: str, when: float) -> list[Call]:
        latest = self._latest
        is_late = latest and when - latest.started - latest.ms / 1000 < LATE_LINES
        calls = list(self.running) or ([latest] if latest and is_late else [])
        for log in (self.logs, *(call.logs for call in calls)):
            log.append(line)
        return calls

    def _only_running(self) -> Call | None:
        return next(iter(self.running)) if len(self.running) == 1 else None

    def _flag(self, flaw: str) -> None:
        if len(self.flaws) < MAX_FLAWS:
            self.flaws[flaw] = None


def _texts(value: object) -> list[str]:
    return list(map(str, value)) if isinstance(value, list) else []


def _argument_flaws(call: Call, tool: Json) -> Iterator[str]:
    if isinstance(input_schema := tool.get("inputSchema"), dict) and not call.lacks_secrets:
        for problem in schema.problems(call.arguments, input_schema):
            yield f"the client's arguments do not fit the schema: {problem}"
