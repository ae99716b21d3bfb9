"""Validates one table of a settings file, with clear errors."""

import os
import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from tui_console.base.errors import UserError, suggestion


class Section(BaseModel):
    """A table that refuses keys it does not know."""

    model_config = ConfigDict(extra="forbid", defer_build=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                hint = suggestion(key.lower(), known) or f" Known keys: {', '.join(known)}."
                raise ValueError(f"unknown key {key!r}.{hint}")
        return data


S = TypeVar("S", bound=Section)


def parse(kind: type[S], data: Any, key: str = "") -> S:
    """Validate `data`, which stands under `key` in its file."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise UserError("\n".join(_explain(fault, key) for fault in error.errors())) from error


def _explain(fault: Any, key: str) -> str:
    place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in (key, *fault["loc"]) if part != "")
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "literal_error":
        message += "." + suggestion(str(fault["input"]), re.findall(r"'([^']*)'", fault["ctx"]["expected"]))
    elif fault["type"] == "model_type":
        message = "should be a table"
    return f"{place}: {message}" if place else message


def refuse_escapes(text: str) -> str:
    """Refuse a path with a control character: in double quotes, TOML reads `D:\\tools` as `D:`, a tab and `ools`."""
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError(r"holds a control character. Put a Windows path in single quotes, as in 'D:\tools\new'.")
    return text


def _check_home(text: str) -> str:
    if os.path.expanduser(text).startswith("~"):  # noqa: PTH111
        raise ValueError("names no home folder; write ~/ for your own")
    return text


PathText = Annotated[str, AfterValidator(refuse_escapes), AfterValidator(_check_home)]
