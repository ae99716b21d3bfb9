"""Makes an instance of a plugin's class from its table in config.toml."""

import dataclasses
import inspect
import json
import sys
from contextlib import suppress
from itertools import zip_longest
from operator import setitem
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, PydanticUserError, SecretStr, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from tui_console.api.tools import ToolError
from tui_console.base.errors import suggestion
from tui_console.plugin_host.worker.failures import list_faults
from tui_console.plugin_host.worker.protocol import Settings
from tui_console.plugin_host.worker.references import by_factory
from tui_console.plugin_host.worker.signatures import Signature, hint_of, parameters_of
from tui_console.tools.tool import Json


class Constructor:
    """Checks the settings, and then makes instances. Raises ToolError for settings that do not fit.

    `XPlugin` takes an `XPluginConfig`. Without one, the settings are the constructor's keyword arguments.
    """

    def __init__(self, kind: type) -> None:
        self._kind = kind
        parameters = parameters_of(kind) if _has_constructor(kind) else ()
        self._first = next((p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)), None)
        self._config_class = self._find_config_class()
        self.config: Any = {}

    @property
    def needs_arguments(self) -> bool:
        return not self._config_class and self._first is not None and self._first.default is inspect.Parameter.empty

    def schema(self) -> Json | None:
        """Give the JSON Schema of the settings, if there are any and JSON can hold them."""
        with suppress(ToolError, PydanticUserError):
            if self._config_class:
                return TypeAdapter(self._config_class).json_schema()
            if self._first:
                return Signature(self._kind).schema
        return None

    def configure(self, settings: Settings) -> None:
        """Make the config that the next instance is given."""
        try:
            self.config = _anchored(self._validate(settings.values, settings.key), settings.values, Path(settings.base))
        except ValidationError as error:
            takes_objects = self.needs_arguments and not settings.values and "$defs" in (self.schema() or {})
            hint = f". If it takes objects: {by_factory(self._kind)}" if takes_objects else ""
            raise ToolError(f"{settings.key}: {list_faults(error)}{hint}") from None

    def make(self) -> object:
        if not self._config_class:
            return self._kind(**self.config)
        if self._first and self._first.kind is inspect.Parameter.KEYWORD_ONLY:
            return self._kind(**{self._first.name: self.config})
        if self._first:
            return self._kind(self.config)
        instance = self._kind()
        instance.config = self.config
        return instance

    def shown(self) -> Any:
        """Give the config as JSON, with its defaults."""
        return to_jsonable_python(self.config, fallback=str, bytes_mode="base64")

    def _find_config_class(self) -> type | None:
        paired = getattr(sys.modules.get(self._kind.__module__), f"{self._kind.__name__}Config", None)
        if paired is None and self._first and self._first.name in ("config", "settings", "options"):
            paired = hint_of(self._first, inspect.getattr_static(self._kind, "__init__"))
        is_model = isinstance(paired, type) and (issubclass(paired, BaseModel) or dataclasses.is_dataclass(paired))
        return paired if is_model else None

    def _validate(self, settings: Json, key: str) -> Any:
        name = self._kind.__name__
        if self._config_class:
            adapter: TypeAdapter[Any] = TypeAdapter(self._config_class)
            _refuse_unknown(settings, self._config_class, key)
            return adapter.validate_json(json.dumps(settings))
        if not settings and not self.needs_arguments:
            return {}
        if not _has_constructor(self._kind):
            raise ToolError(f"{key}: {name} has no {name}Config to take this")
        if issubclass(self._kind, BaseModel):  # as LangChain's tools are; it checks its own fields
            _refuse_unknown(settings, self._kind, key)
            return dict(settings)
        try:
            signature = Signature(self._kind)
        except ToolError as error:
            raise ToolError(f"{name}: {error}. {by_factory(self._kind)}") from None
        if signature.schema.get("additionalProperties") is False:
            _refuse_keys(settings, list(signature.schema["properties"]), key)
        return signature.bind(settings)[1]


def secrets_in(value: Any) -> list[str]:
    """List what the config's class declares to be secret."""
    if isinstance(value, SecretStr):
        return [value.get_secret_value()]
    inner = value if isinstance(value, list | tuple) else _fields(value).values()
    return [secret for item in inner for secret in secrets_in(item)]


def _has_constructor(kind: type) -> bool:
    return inspect.getattr_static(kind, "__init__") is not object.__init__


def _fields(value: Any) -> Json:
    if isinstance(value, dict | BaseModel):
        return dict(value)
    return (
        {f.name: getattr(value, f.name) for f in dataclasses.fields(value)} if dataclasses.is_dataclass(value) else {}
    )


def _anchored(value: Any, given: Any, base: Path) -> Any:
    """Make each path in `value` start at `base`, at any depth, if it came from the settings in `given`."""
    if isinstance(value, Path):
        return base / value.expanduser()
    if type(value) in (list, tuple, set) and isinstance(given, list):
        return type(value)(_anchored(item, source, base) for item, source in zip_longest(value, given[: len(value)]))
    if isinstance(given, dict):
        for name, item in _fields(value).items():
            if name in getattr(value, "model_fields_set", given):
                store: Any = setitem if isinstance(value, dict) else object.__setattr__  # it may be frozen
                store(value, name, _anchored(item, given.get(name), base))
    return value


def _refuse_unknown(settings: Any, kind: Any, key: str) -> None:
    """Refuse unknown keys at any depth. Pydantic ignores them by default, which would hide a typing error."""
    origin, members = get_origin(kind), [member for member in get_args(kind) if member is not NoneType]
    if origin is Annotated or (origin in (Union, UnionType) and len(members) == 1):
        _refuse_unknown(settings, members[0], key)
    elif origin is list and members and isinstance(settings, list):
        for item in settings:
            _refuse_unknown(item, members[0], key)
    elif origin is dict and members and isinstance(settings, dict):
        for name, item in settings.items():
            _refuse_unknown(item, members[-1], f"{key}.{name}")
    elif not isinstance(settings, dict) or not isinstance(kind, type):
        return
    elif dataclasses.is_dataclass(kind):
        _refuse_keys(settings, [field.name for field in dataclasses.fields(kind)], key)
    elif issubclass(kind, BaseModel) and kind.model_config.get("extra") != "allow":
        by_name = kind.model_config.get("populate_by_name") or kind.model_config.get("validate_by_name")
        known: Json = {}
        for name, field in kind.model_fields.items():
            aliases = getattr(field.validation_alias, "choices", [field.validation_alias or name])
            names = [*aliases, name] if by_name else aliases
            known |= {alias: field.annotation for alias in names if isinstance(alias, str)}
        _refuse_keys(settings, list(known), key)
        for name, value in settings.items():
            _refuse_unknown(value, known[name], f"{key}.{name}")


def _refuse_keys(settings: Json, known: list[str], key: str) -> None:
    for name in settings:
        if name not in known:
            hint = suggestion(name.lower(), known) or f" Known keys: {', '.join(known) or 'none'}."
            raise ToolError(f"{key}: unknown key {name!r}.{hint}")
