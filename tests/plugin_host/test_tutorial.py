import os
import re
import shlex
from pathlib import Path

from tests.support import tuiconsole, write

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorial_works_from_start_to_finish(folder):
    commands = 0
    blocks = r"(?:Save this as `(\S+)`.*\n\n)?```\w+\n((?:.*\n)*?)```"
    for file, block in re.findall(blocks, TUTORIAL.read_text(encoding="utf-8")):
        if file:
            write(file, block)
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
            program, *words = shlex.split(command)
            if program == "cd":
                os.chdir(folder if words == ["-"] else words[0])
                continue
            done, commands = tuiconsole(*words), commands + 1
            assert (done.returncode, shown in done.stdout) == (0, True), (command, done.stdout, done.stderr)
    assert commands == 11
    assert (folder / "shopping.txt").read_text() == "eggs\n"
