import os

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")


def test_quitting_ends_though_the_terminal_closes_at_once():
    from benchmarks.terminal import Terminal

    terminal = Terminal("--model", "builtin", "--only", "console")
    try:
        terminal.wait_for("built-in")
        terminal.send("\x11")
        terminal.hang_up()
        assert terminal.process.wait(30) is not None
    finally:
        if terminal.process.poll() is None:
            terminal.process.kill()
