"""Making an instance of a plugin's class from its table in config.toml."""

import dataclasses
import inspect
import json
import sys
from itertools import zip_longest
from operator import setitem
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, SecretStr, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from tui_console.api.tools import ToolError
from tui_console.base.errors import suggestion
from tui_console.plugin_host.worker.failures import list_faults
from tui_console.plugin_host.worker.signatures import Signature, hint_of
from tui_console.tools.tool import Json


class Constructor:
    """Checks the settings, and then makes instances. Raises ToolError for settings that do not fit.

    `XPlugin` takes an `XPluginConfig`. Without one, the settings are the constructor's keyword arguments.
    """

    def __init__(self, kind: type, settings: Json, key: str, base: Path) -> None:
        self._kind, self._settings, self._key, self._base = kind, settings, key, base
        parameters = inspect.signature(kind).parameters.values() if _has_constructor(kind) else ()
        self._first = next((p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)), None)
        self._config_class = self._find_config_class()
        self.renew()

    def renew(self) -> None:
        """Make the config that the next instance is given."""
        try:
            self.config: Any = _anchored(self._validate(), self._settings, self._base)
        except ValidationError as error:
            raise ToolError(f"{self._key}: {list_faults(error)}") from None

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
        """The config as JSON, with its defaults."""
        return to_jsonable_python(self.config, fallback=str, bytes_mode="base64")

    def _find_config_class(self) -> type | None:
        paired = getattr(sys.modules.get(self._kind.__module__), f"{self._kind.__name__}Config", None)
        if paired is None and self._first and self._first.name in ("config", "settings", "options"):
            paired = hint_of(self._first, inspect.getattr_static(self._kind, "__init__"))
        is_model = isinstance(paired, type) and (issubclass(paired, BaseModel) or dataclasses.is_dataclass(paired))
        return paired if is_model else None

    def _validate(self) -> Any:
        if self._config_class:
            adapter: TypeAdapter[Any] = TypeAdapter(self._config_class)
            _refuse_unknown(self._settings, self._config_class, self._key)
            return adapter.validate_json(json.dumps(self._settings))
        if not self._settings and (self._first is None or self._first.default is not inspect.Parameter.empty):
            return {}
        if not _has_constructor(self._kind):
            raise ToolError(f"{self._key}: {self._kind.__name__} has no {self._kind.__name__}Config to take this")
        signature = Signature(self._kind)
        if signature.schema.get("additionalProperties") is False:
            _refuse_keys(self._settings, list(signature.schema["properties"]), self._key)
        return signature.bind(self._settings)[1]


def secrets_in(value: Any) -> list[str]:
    """What the config's class declares to be secret."""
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
    """`value` was made from `given`. Each path that was given, at any depth, now starts at `base`."""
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
    """Pydantic ignores unknown keys by default, which would hide a typing error."""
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
            known |= {
                alias: field.annotation for alias in [*aliases, *[name] * bool(by_name)] if isinstance(alias, str)
            }
        _refuse_keys(settings, list(known), key)
        for name, value in settings.items():
            _refuse_unknown(value, known[name], f"{key}.{name}")


def _refuse_keys(settings: Json, known: list[str], key: str) -> None:
    for name in settings:
        if name not in known:
            hint = suggestion(name.lower(), known) or f" Known keys: {', '.join(known) or 'none'}."
            raise ToolError(f"{key}: unknown key {name!r}.{hint}")
