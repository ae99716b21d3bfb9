"""A scenario names the variable that holds a secret, in place of the secret."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tui_console.base.errors import UserError
from tui_console.config.variables import verbatim
from tui_console.secrets.masking import MASK
from tui_console.tools.call import Call
from tui_console.tools.tool import Json


def variables_for(call: Call, environment: Mapping[str, str]) -> dict[str, str]:
    """By the dotted path of each secret argument: the variable that holds it, or else a name for one."""
    holders, sent = {value: name for name, value in environment.items()}, dict(_texts(call.sent))
    return {
        path: holders.get(sent.get(path, "")) or _name_for(call, path)
        for path, shown in _texts(call.arguments)
        if MASK in shown
    }


def forms_of(calls: Sequence[Call]) -> list[Json]:
    def written(call: Call, name: str, value: Any) -> Any:
        if MASK in str(value):
            return f"${{{_name_for(call, name)}}}"
        return verbatim(value) if isinstance(value, str) else value

    return [{key: written(call, key, value) for key, value in form.items()} for call in calls for form in call.forms]


def filled_in(arguments: Json, secrets: Mapping[str, str]) -> Json:
    """The arguments with each secret at its path. A path into nothing is taken for a name with a dot in it."""
    arguments = copy.deepcopy(arguments)
    for path, secret in secrets.items():
        node: Any = arguments
        *parents, last = path.split(".") if path.partition(".")[0] in arguments else [path]
        try:
            for key in parents:
                node = node[int(key) if isinstance(node, list) else key]
            node[int(last) if isinstance(node, list) else last] = secret
        except (LookupError, ValueError, TypeError) as error:
            raise UserError(f"arguments_from_env: `arguments` has no place {path!r}") from error
    return arguments


def _name_for(call: Call, path: str) -> str:
    return re.sub(r"\W", "_", f"{call.tool.partition('.')[0]}_{path}").upper()


def _texts(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, f"{path}.{key}" if path else str(key))
