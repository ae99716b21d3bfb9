"""pytest runs evals only when it is asked to."""

import subprocess
import sys

from tests.checks.evals.shop import open_shop


def test_an_eval_is_collected_only_on_request_and_is_held_to_min_pass():
    def pytest(*words):
        command = [sys.executable, "-m", "pytest", "-q", "--scenario-model", "builtin", *words]
        return subprocess.run(command, capture_output=True, text=True).stdout

    open_shop()
    assert "no tests ran" in pytest()
    assert "which is under --min-pass 1" in pytest("--evals")
    assert "1 passed" in pytest("shop.eval.toml", "--scenario-min-pass", "0.1")
