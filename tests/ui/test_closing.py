import os

import pytest

F6 = "\x1b[17~"
pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")


def test_quitting_ends_though_the_terminal_closes_with_output_still_waiting():
    from benchmarks.terminal import Terminal

    terminal = Terminal("--model", "builtin", "--only", "console")
    try:
        terminal.wait_for("built-in")
        terminal.send(f"{F6 * 60}\x11")
        while terminal.process.cpu_percent(0.5) > 3:  # until it waits for the terminal, which nobody reads
            pass
        terminal.hang_up()
        assert terminal.process.wait(30) is not None
    finally:
        if terminal.process.poll() is None:
            terminal.process.kill()
