"""Reads a resource or gets a prompt, and gives the outcome as a call, to be judged like one."""

import time
from collections.abc import Awaitable, Callable

from tui_console.base.errors import UserError
from tui_console.checks.scenarios.running.matching import as_text
from tui_console.console.console import Console
from tui_console.servers.errors import ServerError
from tui_console.tools.call import Call
from tui_console.tools.tool import Json, Result


async def read_resource(console: Console, uri: str, arguments: Json) -> Call:
    """Reads a resource. With `arguments`, `uri` is a template that they fill."""
    return await _as_call(uri, arguments, lambda: console.servers.owner_of(uri).read(uri, _as_texts(arguments) or None))


async def get_prompt(console: Console, name: str, arguments: Json, is_unchecked: bool = False) -> Call:
    """Gets a prompt. Its text is as `tuiconsole prompt` prints it, and its data has each message's role and text."""

    async def get() -> Result:
        server, prompt = console.servers.find_prompt(name)
        messages = await server.get_prompt(prompt.name, _as_texts(arguments), is_unchecked)
        data = [{"role": role, "text": text} for role, text in messages]
        return Result("\n\n".join(f"{role}: {text}" for role, text in messages), data)

    return await _as_call(name, arguments, get)


def _as_texts(arguments: Json) -> Json:
    """Turns each value into a string, since a prompt or a template takes nothing else."""
    return {name: as_text(value) for name, value in arguments.items()}


async def _as_call(name: str, arguments: Json, request: Callable[[], Awaitable[Result]]) -> Call:
    call, start = Call(name, arguments), time.perf_counter()
    try:
        call.result = await request()
    except ServerError as error:
        call.result = Result(failure=error.failure)
    except UserError as error:
        call.result = Result.failed(str(error), kind="unavailable")
    call.state = "failed" if call.result.failure else "ok"
    call.ms = (time.perf_counter() - start) * 1000
    return call
