"""Teaches pydantic, through its own hook, the `typing.TypedDict` that it refuses before Python 3.12."""

import sys
import typing
from typing import Any

from typing_extensions import TypedDict

_NOT_REQUIRED: Any = typing.NotRequired
_HOOK = "__get_pydantic_core_schema__"


def teach(hint: Any) -> None:
    """Give each TypedDict within a type a twin that pydantic takes."""
    waiting, seen = [hint], set()
    while waiting and sys.version_info < (3, 12):
        kind = waiting.pop()
        waiting += typing.get_args(kind)
        if not isinstance(kind, type) or kind in seen or not getattr(kind, "__annotations__", None):
            continue
        seen.add(kind)
        if hasattr(kind, "model_fields") or hasattr(kind, _HOOK):
            continue
        try:
            fields = typing.get_type_hints(kind, include_extras=True)
        except Exception:
            continue  # pydantic will name it
        waiting += fields.values()
        if typing.is_typeddict(kind):
            _add_twin(kind, fields | {name: _NOT_REQUIRED[fields[name]] for name in vars(kind)["__optional_keys__"]})


def _add_twin(kind: type, fields: dict[str, Any]) -> None:
    make: Any = TypedDict
    twin = make(kind.__name__, fields)
    setattr(kind, _HOOK, staticmethod(lambda _, handler: handler.generate_schema(twin)))
