import re
from pathlib import Path

import pytest

from tests.frameworks.conftest import Project
from tests.plugin_host.support import result
from tests.support import write

PAGE = (Path(__file__).parents[2] / "docs" / "frameworks.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.parametrize("code", EXAMPLES, ids=lambda code: code.split()[1])
async def test_each_example_adds_two_numbers(code, open_console):
    is_kernels = "semantic_kernel" in code
    write("tools.py", code)
    project = Project(open_console, "kernel" if is_kernels else "agents")
    console, _ = await project.open("tools.py", name="math" if is_kernels else "tools")
    assert await result(console, "add", a=2, b=3) == "5"
