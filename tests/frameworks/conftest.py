"""These tests run the real frameworks, in the environments that `make frameworks` makes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import write

FILES = Path(__file__).parent / "files"
ROOT = Path(__file__).parents[2]
ENVIRONMENTS = ROOT / ".venv" / "frameworks"
QUIET = {
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OTEL_SDK_DISABLED": "true",
}


class Project:
    """An author's folder, whose .venv has the frameworks."""

    def __init__(self, open_console, environment):
        assert (ENVIRONMENTS / environment).is_dir(), "run `make frameworks`"
        Path(".venv").symlink_to(ENVIRONMENTS / environment, target_is_directory=True)
        shutil.copytree(FILES, Path(), dirs_exist_ok=True)
        self._open_console = open_console

    async def open(self, reference, name=None, context=None, **options):
        """Give a console that has loaded only this plugin, and the plugin's source."""
        name = name or Path(reference.partition(":")[0]).stem
        if context:
            write("config.toml", f"[plugins.{name}]\ncontext = {context!r}")
        console = await self._open_console(plugins=[reference], only=[name], **options)
        source = console.toolbox.sources[name]
        assert source.state == "ready", f"{source.failure}\n{source.failure.detail}"
        return console, source

    def own_view(self, script):
        """Run a script that prints `[[name, description, schema], ...]`, as the framework gives them to a model."""
        python = Path(".venv", "Scripts" if sys.platform == "win32" else "bin", "python")
        environment = os.environ | {"PYTHONPATH": str(ROOT)}  # our API, without our dependencies
        printed = subprocess.run([python, write("view.py", script)], capture_output=True, text=True, env=environment)
        assert printed.returncode == 0, printed.stderr
        return {name: [description, schema] for name, description, schema in json.loads(printed.stdout)}


@pytest.fixture(autouse=True)
def no_telemetry(folder, monkeypatch, closed_port):
    for name, value in (QUIET | {"OPENAI_BASE_URL": f"http://127.0.0.1:{closed_port}"}).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def project(request, open_console):
    return Project(open_console, getattr(request.module, "ENVIRONMENT", "agents"))
