"""Times `tuiconsole eval`, start-up included, against an endpoint that answers at once and one that takes a second."""

import json
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import scratch, show
from tests.endpoints import Answer, OpenAIEndpoint

TOOL = '''
@tool
def action_{number}(order_id: int, note: str = "") -> None:
    """Do action number {number} on an order."""
'''


def cases_a_second(cases: int, delay: float, jobs: int) -> float:
    def answer(body: object) -> Answer:
        time.sleep(delay)
        return Answer(calls=[("action_0", {"order_id": 7})])

    sentences = [f"act on order 7, for reason {number}" for number in range(cases)]
    Path("shop.eval.toml").write_text(f'plugins = ["shop.py"]\n[[case]]\nsay = {sentences}\ntool = "action_0"\n')
    with OpenAIEndpoint(default=answer) as endpoint:
        words = ["eval", "--json", "--jobs", str(jobs), "--model", endpoint.model, "--api-base", endpoint.url]
        start = time.perf_counter()
        done = subprocess.run([sys.executable, "-m", "tui_console", *words], capture_output=True, check=True)
        seconds = time.perf_counter() - start
    assert json.loads(done.stdout)["models"][0]["right"] == cases
    return cases / seconds


def main() -> None:
    with scratch():
        tools = "".join(TOOL.format(number=number) for number in range(20))
        Path("shop.py").write_text(f"from tui_console import tool\n{tools}")
        show("eval: 1,000 cases, 20 tools, an instant endpoint", cases_a_second(1000, 0, 8), "cases/s")
        show("eval: 1,000 cases, 20 tools, 1 s an answer, --jobs 16", cases_a_second(1000, 1, 16), "cases/s")


if __name__ == "__main__":
    main()
