"""Turns a function's signature and docstring into a JSON Schema, and JSON into real arguments."""

import inspect
import json
import sys
import typing
from collections.abc import Callable
from inspect import Parameter
from types import SimpleNamespace, UnionType
from typing import Annotated, Any

import docstring_parser
from pydantic import ConfigDict, Field, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict

from tui_console.api.context import Context
from tui_console.api.tools import ToolError
from tui_console.tools.tool import Json

_HOOK = "__get_pydantic_core_schema__"


class _Schema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # a title that repeats the name only costs tokens


class Signature:
    """Describes a function's parameters, and fills them. Raises ToolError for one that JSON cannot fill."""

    def __init__(self, function: Callable[..., Any]) -> None:
        doc = docstring_parser.parse(inspect.getdoc(function) or "")
        self.description = (doc.description or "").strip()
        notes = {
            name.strip(): " ".join((note.description or "").split())
            for note in doc.params
            for name in note.arg_name.split(",")
        }
        every = parameters_of(function)
        self._parameters = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        self.contexts: list[str] = []
        """The parameters that take the Context."""
        fields: dict[str, Any] = {}
        for parameter in self._parameters:
            hint = hint_of(parameter, function)
            if Context in parts_of(hint) or (parameter.name == "ctx" and hint is Any):
                self.contexts.append(parameter.name)
            else:
                _teach_typed_dicts(hint)
                fields[_field_name(parameter)] = _field(parameter, hint, notes.get(parameter.name))
        config = ConfigDict(extra="allow" if any(p.kind is p.VAR_KEYWORD for p in every) else "forbid")
        try:
            self._model, self.schema = _build(fields, config)
        except Exception as error:
            raise ToolError(_blame(fields) or str(error)) from error

    def bind(self, arguments: Json, context: Context | None = None) -> tuple[list[Any], Json]:
        """Give the positional and keyword arguments, as real objects. Raises ValidationError."""
        values = self._model.model_validate_json(json.dumps(arguments))
        positional, named = [], dict(values.model_extra or {})
        for parameter in self._parameters:
            field, default = _field_name(parameter), parameter.default
            if parameter.name in self.contexts:
                value = context
            elif field in values.model_fields_set or default is Parameter.empty or isinstance(default, FieldInfo):
                value = getattr(values, field)
            else:
                value = default  # the function's own object, where pydantic has a copy
            if parameter.kind is Parameter.POSITIONAL_ONLY:
                positional.append(value)
            else:
                named[parameter.name] = value
        return positional, named


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """List a function's parameters, even where an annotation has a name that only a type checker sees."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return list(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values())
    return list(inspect.signature(function).parameters.values())


def hint_of(parameter: Parameter, owner: Any) -> Any:
    """Evaluate one parameter's annotation by itself, so that a name that only a type checker sees costs no other."""
    if parameter.annotation is Parameter.empty:
        return Any
    module = sys.modules.get(getattr(owner, "__module__", ""))
    names = getattr(inspect.unwrap(owner), "__globals__", None) or getattr(module, "__dict__", {})
    holder = SimpleNamespace(__annotations__={"hint": parameter.annotation})
    instance = getattr(owner, "__self__", None)
    nested = {name: value for name, value in vars(type(instance)).items() if isinstance(value, type)}
    try:
        return typing.get_type_hints(holder, {"Context": Context} | names, nested, include_extras=True)["hint"]
    except Exception as error:
        raise ToolError(f"the type of parameter {parameter.name!r} cannot be evaluated: {error}") from error


def _field_name(parameter: Parameter) -> str:
    """Prefix a parameter's name, since pydantic reserves names such as `json`, `copy` and `_id`."""
    return f"argument_{parameter.name}"


def _field(parameter: Parameter, hint: Any, note: str | None) -> tuple[Any, Any]:
    for part in parts_of(hint):
        if isinstance(part, str):
            note = part
        elif isinstance(part, dict | FieldInfo):
            note = (part.get("description") if isinstance(part, dict) else part.description) or note
    field = Field(alias=parameter.name, description=note) if note else Field(alias=parameter.name)
    return Annotated[hint, field], ... if parameter.default is Parameter.empty else parameter.default


def parts_of(hint: Any) -> list[Any]:
    """Flatten the members of a union and the metadata of `Annotated`."""
    if typing.get_origin(hint) in (Annotated, typing.Union, UnionType):
        return [part for member in typing.get_args(hint) for part in parts_of(member)]
    return [hint]


def _teach_typed_dicts(hint: Any) -> None:
    """Give each `typing.TypedDict` within a type a twin, since pydantic refuses them before Python 3.12."""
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
            optional = {name: typing.NotRequired[fields[name]] for name in vars(kind)["__optional_keys__"]}
            twin = TypedDict(kind.__name__, fields | optional)  # type: ignore[misc]
            setattr(kind, _HOOK, staticmethod(lambda _, handler, twin=twin: handler.generate_schema(twin)))


def _build(fields: dict[str, Any], config: ConfigDict) -> tuple[Any, Json]:
    model = create_model("Arguments", __config__=config, **fields)
    schema = model.model_json_schema(schema_generator=_Schema)
    del schema["title"]
    return model, schema


def _blame(fields: dict[str, Any]) -> str | None:
    for name, field in fields.items():
        try:
            _build({name: field}, ConfigDict())
        except Exception as error:
            cause = str(error).split(". Set `arbitrary")[0].split("\n")[0]
            return f"parameter {name.removeprefix('argument_')!r} cannot be filled from JSON: {cause}"
    return None
