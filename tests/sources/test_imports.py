"""Imports are found in text that need not parse."""

import ast
import inspect

import pytest

from tests.support import write
from tui_console.sources.imports import imported_by, python_imports


@pytest.mark.parametrize("module", [inspect, ast, pytest])
def test_python_imports_are_those_that_the_parser_finds(module):
    text = (
        inspect.getsource(module)
        + "\nimport a as b, c.d; from .. import (e,  # not, this\n f)\ntry: import \\\n g\nfinally: 'import h'"
    )
    parsed = [
        (getattr(node, "level", 0), f"{getattr(node, 'module', '') or ''}.{name.name}".strip(".*").split("."))
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in node.names
    ]
    assert sorted(python_imports(f"{text}\ndef broken(:")) == sorted(parsed)


def test_javascript_imports_are_followed_but_not_into_packages(folder):
    write("a.mjs", 'import x from "./lib/b.js"; import y from "left-pad"; require("./data.json")')
    files = [write(folder / "lib/b.ts", "const c = require('../c')"), write(folder / "c.js", "import './a.mjs'")]
    write("data.json", "{}")
    assert imported_by([folder / "a.mjs"]) == [folder / "a.mjs", *files]
