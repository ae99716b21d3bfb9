"""What runs share."""

from tests.support import write
from tui_console.checks.functions import all_functions
from tui_console.checks.scenarios.running.consoles import Consoles
from tui_console.config.options import Options


async def test_folders_share_a_model_unless_one_has_settings_of_its_own(folder):
    for path in ("a/notes.txt", "b/notes.txt", "c/.env"):
        write(path, "REGION=north")
    consoles = Consoles(1, all_functions)
    try:
        a, b, c = [await consoles.model(Options(folder / name, trust=True), "builtin") for name in "abc"]
    finally:
        await consoles.close()

    assert a is b and a is not c
