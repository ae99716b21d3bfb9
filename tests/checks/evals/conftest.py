"""The `eval` command, run in this process on one litellm process."""

import json
from types import SimpleNamespace

import pytest

from tui_console.cli.evals import eval_command
from tui_console.cli.parser import parse, to_options
from tui_console.models import selector
from tui_console.models.llm.launch import ModelProcess


class KeptProcess(ModelProcess):
    """Outlives each command, which spares every test litellm's import."""

    is_kept = True

    def kill(self):
        if not self.is_kept:
            super().kill()


@pytest.fixture(scope="session")
def kept_process():
    process = KeptProcess()
    yield process
    process.is_kept = False
    process.kill()


@pytest.fixture
def run_eval(kept_process, monkeypatch, capsys):
    monkeypatch.setattr(selector, "ModelProcess", lambda: kept_process)

    async def run(endpoint, *words):
        model = ["--model", endpoint.model, "--api-base", endpoint.url] if endpoint else []
        args = parse(["eval", *model, *words])
        status = await eval_command(args, to_options(args))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, json=json.loads(out) if args.json and out else None)

    return run
