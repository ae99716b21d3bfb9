"""Finds the plugins in a module that has been imported."""

import inspect
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from tui_console.api.tools import ToolError
from tui_console.plugin_host.worker import frameworks
from tui_console.plugin_host.worker.functions import mark_of, marked_methods
from tui_console.plugin_host.worker.plugin_tools import ClassPlugin, ModulePlugin, Plugin
from tui_console.plugin_host.worker.protocol import FUNCTIONS, SERVER
from tui_console.plugin_host.worker.references import Wait, evaluate, label
from tui_console.plugin_host.worker.server_object import is_server


def find_plugins(modules: Sequence[ModuleType], members: Sequence[str], wait: Wait) -> dict[str, Plugin]:
    """Give each plugin under its class's name, `FUNCTIONS` or `SERVER`. The first module is the main one."""
    found = _named(modules[0], members, wait) if members else _unnamed(modules, wait)
    if not found:
        raise ToolError("it defines no class named *Plugin, no tool of a known framework and no public function")
    return found


def _named(module: ModuleType, members: Sequence[str], wait: Wait) -> dict[str, Plugin]:
    values = {member: evaluate(module, member, wait) for member in members}
    found: dict[str, Plugin] = {}
    for member, value in list(values.items()):
        if isinstance(value, type):
            found[value.__name__] = ClassPlugin(values.pop(member), wait)
        elif is_server(value):
            found[SERVER] = ModulePlugin(module, {member: values.pop(member)}, wait)
    if values:
        found[FUNCTIONS] = ModulePlugin(module, values, wait)
    return found


def _unnamed(modules: Sequence[ModuleType], wait: Wait) -> dict[str, Plugin]:
    """Find plugin classes, marked functions and frameworks' objects; or failing all those, the public functions."""
    main = modules[0]
    public = {name: value for module in modules for name, value in vars(module).items() if not name.startswith("_")}
    defined = {name: value for name, value in public.items() if _is_defined_in(value, main.__name__)}
    kinds = _concrete_classes(defined)
    classes = _plugin_classes(kinds)
    functions = {name: value for name, value in defined.items() if not isinstance(value, type)}
    offered = {name: value for name, value in functions.items() if mark_of(value)}
    objects = {name: value for name, value in public.items() if frameworks.holds_tools(value)}
    objects = {name: value for name, value in objects.items() if not isinstance(value, tuple(classes))}
    objects |= {kind.__name__: kind for kind in _leaves(kinds) if frameworks.is_tool_class(kind)}
    servers = {name: value for name, value in public.items() if is_server(value)}
    if servers and not (classes or offered or any(map(frameworks.is_agent, objects.values()))):
        name = next((name for name in ("mcp", "server", "app") if name in servers), list(servers)[-1])
        server = ModulePlugin(main, {name: servers[name]}, wait)
        server.notes += _beside("the server", objects, main)
        return {SERVER: server}
    notes = _beside("the other tools", servers, main)
    if classes:  # a plugin may well build on a framework's tools, but it says itself what it offers
        notes += _beside("the plugin class", objects, main)
    elif objects:
        offered |= objects
    elif not offered:
        offered = {name: value for name, value in functions.items() if name in getattr(main, "__all__", functions)}
        notes += frameworks.missed_in(main)
    found: dict[str, Plugin] = {kind.__name__: ClassPlugin(kind, wait) for kind in classes}
    if offered:
        found[FUNCTIONS] = ModulePlugin(main, offered, wait)
    for plugin in found.values():
        plugin.notes += notes
    return found


def _beside(chosen: str, passed_over: dict[str, Any], module: ModuleType) -> list[str]:
    return [f'{name}: to offer it beside {chosen}, load "{label(module)}:{name}".' for name in passed_over]


def _is_defined_in(value: Any, package: str) -> bool:
    is_code = isinstance(value, type) or inspect.isroutine(value)
    return is_code and f"{getattr(value, '__module__', '')}.".startswith(f"{package}.")


def _concrete_classes(defined: dict[str, Any]) -> list[type]:
    kinds = dict.fromkeys(value for value in defined.values() if isinstance(value, type))
    return [kind for kind in kinds if not inspect.isabstract(kind)]


def _leaves(kinds: list[type]) -> list[type]:
    bases = {base for kind in kinds for base in kind.__mro__[1:]}
    return [kind for kind in kinds if kind not in bases]


def _plugin_classes(kinds: list[type]) -> list[type]:
    leaves = _leaves(kinds)
    named = [kind for kind in kinds if kind.__name__.endswith("Plugin") and (marked_methods(kind) or kind in leaves)]
    return named or [kind for kind in leaves if marked_methods(kind)]
