"""What `proxy -- COMMAND` adds: to start-up, to a call, and in memory. It times the server alone for comparison."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from benchmarks.harness import p99, scratch, show
from tests.servers.proxy import support

RUNS, CALLS = 15, 100_000
ALONE = support.SERVER
PROXIED = [*support.PROXY, "--", *ALONE]


class Client:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.process = process

    def request(self, method: str, **params: object) -> float:
        """Returns the milliseconds until the answer."""
        assert self.process.stdin and self.process.stdout
        line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"
        start = time.perf_counter()
        self.process.stdin.write(line)
        self.process.stdin.flush()
        assert b'"result"' in self.process.stdout.readline()
        return (time.perf_counter() - start) * 1000

    def calls(self, count: int) -> list[float]:
        return [self.request("tools/call", name="echo", arguments={"order": number}) for number in range(count)]

    @property
    def megabytes(self) -> float:
        return float(psutil.Process(self.process.pid).memory_info().rss / 1e6)


@contextmanager
def connected(command: list[str]) -> Iterator[Client]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        client = Client(process)
        client.request("initialize", **support.HELLO)
        yield client


def start_up(command: list[str]) -> float:
    def once() -> float:
        start = time.perf_counter()
        with connected(command):
            return (time.perf_counter() - start) * 1000

    return statistics.median(once() for _ in range(RUNS))


def main() -> None:
    support.save_server()
    show("added to start-up", start_up(PROXIED) - start_up(ALONE), "ms")
    with connected(ALONE) as client:
        alone, large_alone = (
            client.calls(5000),
            client.request("tools/call", name="big", arguments={"size": 60_000_000}),
        )
    with connected(PROXIED) as client:
        times = client.calls(5000)
        show("added to a call, median", statistics.median(times) - statistics.median(alone), "ms")
        show("  mean", statistics.mean(times) - statistics.mean(alone), "ms")
        show("  99th percentile", p99(times) - p99(alone), "ms")
        show("memory after 5,000 calls", client.megabytes, "MB")
        client.calls(CALLS - 5000)
        show(f"  after {CALLS:,} calls", client.megabytes, "MB")
        large = client.request("tools/call", name="big", arguments={"size": 60_000_000})
        show("  after a 60 MB result", client.megabytes, "MB")
        if sys.platform == "linux":
            with open(f"/proc/{client.process.pid}/status") as status:  # noqa: PTH123
                show(
                    "  at its peak", next(int(line.split()[1]) for line in status if "VmHWM" in line) * 1024 / 1e6, "MB"
                )
        show("added to a 60 MB result", large - large_alone, "ms")


if __name__ == "__main__":
    with scratch():
        main()
