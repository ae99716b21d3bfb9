"""Imports a file that was written to run an agent, without running that agent or needing its model's key."""

import __future__

import ast
import inspect
import os
import re
from pathlib import Path
from types import ModuleType
from typing import Any

from tui_console.plugin_host.worker import frameworks
from tui_console.plugin_host.worker.imports import Importer
from tui_console.plugin_host.worker.protocol import Module
from tui_console.plugin_host.worker.server_object import is_server

PLACEHOLDER = "no-key-was-passed-to-this-plugin"

_RUNS = {"run", "run_sync", "run_async", "run_stream", "run_stream_sync", "run_streamed", "run_stream_events"}
_RUNS |= {"invoke", "ainvoke", "stream", "astream", "astream_events", "iter", "to_cli_sync", "run_demo_loop"}
_USES_A_FRAMEWORK = re.compile(rf"(?m)^(?:from|import) (?:{'|'.join(frameworks.PACKAGES)})".encode())
_MODEL_KEY = re.compile(
    r"\b(?:OPENAI|AZURE_OPENAI|ANTHROPIC|GOOGLE|GEMINI|GROQ|MISTRAL|CO|COHERE|CEREBRAS|DEEPSEEK|OPENROUTER|XAI"
    r"|TOGETHER|FIREWORKS|PYDANTIC_AI_GATEWAY)_API_KEY\b"
)


def import_plugin(importer: Importer, module: Module) -> tuple[ModuleType, list[str]]:
    """Import a plugin's module, and say in what way that differed from running it."""
    notes: dict[str, str] = {}
    placeholders: list[str] = []

    def run_script(script: ModuleType, source: bytes) -> bool:
        if not _USES_A_FRAMEWORK.search(source):
            return False
        rest = _run_until_an_agent_would(script, source)
        if rest:
            place = f"{Path(script.__file__ or '').name} from line {rest[0].lineno}"
            reason = 'it would run an agent, a model or a server. Put that under `if __name__ == "__main__":`.'
            print(f"Not imported: {place}: {reason}")
            if not all(isinstance(statement, ast.Expr) for statement in rest[1:]):  # which may have made tools
                notes[place] = reason
        return True

    importer.run_script = run_script
    try:
        while True:
            try:
                return importer.load(module), [f"{name}: {note}" for name, note in notes.items()]
            except Exception as error:
                if not (key := _missing_model_key(error)):
                    raise
            placeholders.append(key)
            os.environ[key] = PLACEHOLDER
            print(
                f"{key} is not passed to this plugin, so its model got a placeholder. For a tool that asks that model, "
                f'add env = {{ {key} = "${{{key}}}" }} to its table in config.toml.'
            )
    finally:
        for key in placeholders:
            os.environ.pop(key, None)


def _missing_model_key(error: Exception) -> str | None:
    """Name the key for want of which an agent's model could not be made. The console never uses that model."""
    keys = _MODEL_KEY.findall(str(error)) if frameworks.adapters() and not isinstance(error, KeyError) else []
    return next((key for key in keys[:1] if key not in os.environ), None)


def _run_until_an_agent_would(module: ModuleType, source: bytes) -> list[ast.stmt]:
    """Run a module statement by statement. Stop at the first that runs an agent or a server, and give the rest."""
    file = module.__file__ or "<script>"
    flags = 0
    statements = ast.parse(source, file).body
    for number, statement in enumerate(statements):
        if _runs_an_agent(statement, vars(module)):
            return statements[number:]
        if number and isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            continue  # by itself, it would become the module's docstring
        code = compile(ast.Module([statement], []), file, "exec", flags, dont_inherit=True)
        flags |= code.co_flags & __future__.annotations.compiler_flag
        exec(code, vars(module))
    return []


def _runs_an_agent(statement: ast.stmt, names: dict[str, Any]) -> bool:
    """Tell whether a statement, or a function of the module's that it calls, has an agent and a word such as `run`."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.If):
        return False
    nodes: list[ast.AST] = [statement]
    words: set[str] = set()
    for node in nodes:
        if not isinstance(node, ast.Lambda):
            nodes += ast.iter_child_nodes(node)
        words.add(getattr(node, "id", None) or getattr(node, "attr", ""))
        called = names.get(node.func.id) if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else None
        if inspect.isfunction(called) and called.__globals__ is names:
            words.update(called.__code__.co_names)
    return bool(words & _RUNS) and any(_is_run(word, names[word]) for word in words if word in names)


def _is_run(name: str, value: Any) -> bool:
    makes_an_agent = callable(value) and re.fullmatch(r"\w*Agent|create_\w*agent", name) is not None
    return makes_an_agent or frameworks.asks_a_model(value) or is_server(value)
