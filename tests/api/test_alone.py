import importlib.util
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

from tests.support import write

ROOT = Path(__file__).parents[2]


def test_the_api_needs_only_the_standard_library():
    script = "from tui_console import Context, Image, ToolError, tool; print(tool(read_only=True)(lambda: 7)())"
    ran = subprocess.run([sys.executable, "-S", "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("7\n", "")


def test_an_authors_pytest_runs_without_our_dependencies(tmp_path):
    for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py", "tui_console"):
        spec = importlib.util.find_spec(name)
        place = Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)
        (tmp_path / place.name).symlink_to(place)
    write("test_mine.py", "from tui_console import tool\n\ndef test_it():\n    assert tool(lambda: 1)() == 1")
    write("shop.scenario.toml", "[[step]]\ncall = 'shop.get'")
    [plugin] = entry_points(group="pytest11", name="tuiconsole")
    command = [sys.executable, "-S", "-m", "pytest", "-q", "-p", plugin.module]
    ran = subprocess.run(command, env={"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True)
    assert ran.returncode == 0 and "1 passed, 1 skipped" in ran.stdout, ran.stdout + ran.stderr
