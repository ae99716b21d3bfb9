"""Makes a step's recording from the chat and the request log."""

from collections.abc import Sequence

from tui_console.checks.scenarios.format.scenario import NestedReply, RecordedCall, RecordedReply, Recording
from tui_console.checks.scenarios.format.secret_values import stored_arguments
from tui_console.checks.scenarios.recording import digests
from tui_console.checks.scenarios.recording.request_log import RequestLog
from tui_console.config.config import Config
from tui_console.tools.call import Call
from tui_console.tools.messages import Message, ToolRequest
from tui_console.tools.tool import Json


def of_turn(log: RequestLog, said: Message, replies: Sequence[Message], calls: Sequence[Call]) -> Recording:
    """Makes a turn's recording. The calls count as they ran, with what the user edited."""
    config, shown, ran = log.console.config, log.shown_with(said), iter(calls)
    recorded = [
        RecordedReply(
            text=config.secrets.mask(reply.text, "file"),
            calls=[_recorded(request, call, config) for request, call in zip(reply.calls, ran, strict=False)],
        )
        for reply in replies
    ]
    return Recording.model_construct(
        say=config.secrets.mask(said.text, "file"),
        model=replies[-1].model or log.console.model_name,
        resumed=shown is None,
        replies=recorded,
        nested=_nested(log, calls),
        offered=shown and shown.digests(),
    )


def of_call(log: RequestLog, call: Call, name: str, arguments: Json) -> Recording | None:
    """Makes the recording of a step with this `call` and `arguments`, if the tool asked a model."""
    if not (asked := log.asked_by.get(call)):
        return None
    return Recording(call=digests.of_call(name, arguments), model=asked[-1].model, nested=_nested(log, [call]))


def _recorded(request: ToolRequest, call: Call, config: Config) -> RecordedCall:
    arguments, variables = stored_arguments(call, config)
    problem = config.secrets.mask(request.problem, "file")
    return RecordedCall(
        tool=call.tool, arguments=arguments, arguments_from_env=variables, problem=problem, guess=call.is_guess
    )


def _nested(log: RequestLog, calls: Sequence[Call]) -> list[NestedReply]:
    mask = log.console.config.secrets.mask
    return [
        NestedReply(prompt=asked.prompt, text=mask(asked.reply.message.text, "file"), cut_off=asked.reply.cut_off)
        for call in calls
        for asked in log.asked_by.get(call, ())
    ]
