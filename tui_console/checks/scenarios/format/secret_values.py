"""Puts the names of variables in place of secrets when a scenario is saved, and the secrets back when it runs."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tui_console.base.errors import UserError
from tui_console.config.config import Config
from tui_console.config.variables import verbatim
from tui_console.secrets.masking import MASK
from tui_console.tools.call import Call
from tui_console.tools.tool import Json


def stored_arguments(call: Call, config: Config) -> tuple[Json, dict[str, str]]:
    """Gives a call's arguments as a file may hold them, and a variable for each secret one by its dotted path.

    That is the variable that holds the secret, or else one for the user to set.
    """
    arguments = config.secrets.mask(call.arguments, "file")
    sent = dict(_texts(call.sent))
    paths = [path for path, shown in _texts(arguments) if MASK in shown]
    return arguments, {path: _variable(sent.get(path, ""), _name_for(call, path), config) for path in paths}


def variables_in_sentence(stored: str, said: str, calls: Sequence[Call], config: Config) -> list[str]:
    """Gives a variable for each mask in a sentence: the one that holds the secret, or that of its argument."""
    names = {value: name for call in calls for name, value in _variables_with_values(call, config)}
    first, *parts = stored.split(MASK)
    variables, rest = [], said.removeprefix(first)
    for part in parts:
        value, _, rest = rest.partition(part) if part else (rest, "", "")
        variables.append(names.get(value) or _variable(value, "SAID_SECRET", config))
    return variables


def forms_of(calls: Sequence[Call], config: Config) -> list[Json]:
    def written(call: Call, name: str, value: Any) -> Any:
        if MASK in str(value):
            return f"${{{_name_for(call, name)}}}"
        return verbatim(value) if isinstance(value, str) else value

    forms = [(call, config.secrets.mask(form, "file")) for call in calls for form in call.forms]
    return [{key: written(call, key, value) for key, value in form.items()} for call, form in forms]


def filled_in(arguments: Json, variables: Mapping[str, str], config: Config, by_model: bool) -> Json:
    """Gives the arguments with each secret at its path. Raises UserError."""
    arguments = copy.deepcopy(arguments)
    for path, variable in variables.items():
        node: Any = arguments
        *parents, last = path.split(".") if path.partition(".")[0] in arguments else [path]  # a name may have a dot
        try:
            for key in parents:
                node = node[int(key) if isinstance(node, list) else key]
            node[int(last) if isinstance(node, list) else last] = _secret(variable, config, by_model)
        except (LookupError, ValueError, TypeError) as error:
            raise UserError(f"arguments_from_env: `arguments` has no place {path!r}") from error
    return arguments


def refuse_masks(arguments: Json) -> None:
    for path in (path for path, text in _texts(arguments) if MASK in text):
        raise UserError(f"{path}: {MASK} stands for a secret that was left out. Name it in `arguments_from_env`.")


def sentence_with_secrets(stored: str, variables: Sequence[str], config: Config) -> str:
    """Gives the sentence with a secret for each mask. Raises UserError."""
    first, *parts = stored.split(MASK)
    if len(parts) != len(variables):
        raise UserError(f"`say_from_env` must name one variable for each {MASK} in `say`.")
    return first + "".join(
        _secret(variable, config, True) + part for variable, part in zip(variables, parts, strict=True)
    )


def _secret(variable: str, config: Config, is_told: bool) -> str:
    if variable not in config.env:
        raise UserError(f"{variable} is not set, in the environment or in .env")
    value = config.env[variable]
    if config.secrets.mask(value, "file") == value:  # else only a part of it is secret, as of a URL
        config.secrets.add(value, is_told)
    return value


def _variables_with_values(call: Call, config: Config) -> Iterator[tuple[str, str]]:
    sent = dict(_texts(call.sent))
    return ((name, sent.get(path, "")) for path, name in stored_arguments(call, config)[1].items())


def _variable(value: str, name: str, config: Config) -> str:
    """Gives the variable that holds a secret, or else a new one that is called `name`."""
    holder = next((each for each, held in config.env.items() if value and held == value), None)
    return holder or config.secrets.variable_for(value, name)


def _name_for(call: Call, path: str) -> str:
    return re.sub(r"\W", "_", f"{call.tool.partition('.')[0]}_{path}").upper()


def _texts(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str | int):
        yield path, str(value)
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, f"{path}.{key}" if path else str(key))
