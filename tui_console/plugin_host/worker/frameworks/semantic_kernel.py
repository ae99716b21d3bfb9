"""Adapts Semantic Kernel's functions, the objects that have them, plugins and kernels."""

import inspect
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, ClassVar

from semantic_kernel import Kernel
from semantic_kernel.connectors.ai.function_calling_utils import kernel_function_metadata_to_function_call_format
from semantic_kernel.exceptions import FunctionExecutionException
from semantic_kernel.functions import KernelArguments, KernelFunction, KernelPlugin

from tui_console.api.tools import ToolError
from tui_console.plugin_host.worker.frameworks.adapter import Adapter, Holder, Offer, Skip
from tui_console.plugin_host.worker.functions import Invocation

_PLUGIN = "plugin"
"""The framework wants a plugin's name. In the console, the source's name takes its place."""
_RESERVED = ("kernel", "service", "execution_settings", "arguments")
"""The framework fills parameters of these names itself, whatever a model sends."""


class SemanticKernel(Adapter):
    """A context that is a Kernel runs the functions, and any other must be a dict of further arguments."""

    holders: ClassVar = {Kernel: Holder.AGENT, KernelPlugin: Holder.TOOLSET, KernelFunction: Holder.TOOL}

    @classmethod
    def holder(cls, value: Any) -> Holder | None:
        if inspect.isroutine(value):
            return Holder.TOOL if _is_marked(value) else None
        has_marks = any(_is_marked(member) for base in type(value).__mro__ for member in vars(base).values())
        return super().holder(value) or (Holder.TOOLSET if has_marks else None)

    async def offers(self, value: Any) -> AsyncIterator[Offer | Skip]:
        kernel = next((each for each in (value, self.context) if isinstance(each, Kernel)), None) or Kernel()
        given = self.context if isinstance(self.context, dict) else {}
        for function in _functions(value):
            shown = kernel_function_metadata_to_function_call_format(function.metadata)["function"]
            schema = _without_reserved(shown["parameters"])
            hidden = {each.name for each in function.parameters if each.is_required} - set(schema["required"])
            if missing := hidden - {*_RESERVED, *given}:
                yield Skip(function.name, self.context_cure(needs=f"a dict with {', '.join(sorted(missing))}"))
                continue
            invoke = partial(_call, function, kernel, given)
            code = getattr(function, "method", None)
            yield Offer(function.name, shown["description"], schema, invoke, function, code)


def _without_reserved(schema: dict[str, Any]) -> dict[str, Any]:
    properties = {name: field for name, field in schema["properties"].items() if name not in _RESERVED}
    return schema | {"properties": properties, "required": [name for name in schema["required"] if name in properties]}


def _is_marked(member: Any) -> bool:
    function = member.__func__ if isinstance(member, staticmethod | classmethod) else member
    return inspect.isroutine(function) and getattr(function, "__kernel_function__", False) is True


def _functions(value: Any) -> list[KernelFunction]:
    if isinstance(value, KernelFunction):
        return [value]
    if inspect.isroutine(value):
        return [KernelFunction.from_method(value, _PLUGIN)]
    if isinstance(value, Kernel):
        return [function for plugin in value.plugins.values() for function in plugin.functions.values()]
    return list(
        (value if isinstance(value, KernelPlugin) else KernelPlugin.from_object(_PLUGIN, value)).functions.values()
    )


async def _call(function: KernelFunction, kernel: Kernel, given: dict[str, Any], invocation: Invocation) -> Any:
    try:
        result = await function.invoke(kernel, KernelArguments(**invocation.arguments | given))
    except FunctionExecutionException as error:
        raise ToolError(str(error)) from None
    return result.value if result else None


ADAPTER = SemanticKernel
