"""Runs the official client scenarios one by one, since suite mode starts all at once and overlooks a crash.

python -m tests.conformance.run [PART OF A SCENARIO'S NAME]
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import scratch

ROOT = Path(__file__).resolve().parents[2]
SUITE = ["node", str(ROOT / ".venv/conformance/node_modules/@modelcontextprotocol/conformance/dist/index.js")]
CLIENT = shlex.join([sys.executable, "-m", "tests.conformance.client"])
OPTIONAL = ["auth/client-credentials-basic", "auth/client-credentials-jwt", "json-schema-2020-12-preservation"]


def required(revision):
    listing = subprocess.run([*SUITE, "list", "--requirements", revision], capture_output=True, text=True, check=True)
    return re.findall(r"- (\S+)", listing.stdout.partition("Client scenarios")[2].partition("\n\n")[0])


def passes(scenario, revision):
    command = [*SUITE, "client", "--command", CLIENT, "--scenario", scenario, "--spec-version", revision, "--force"]
    with scratch():
        done = subprocess.run(
            [*command, "--output-dir", "results"],
            capture_output=True,
            text=True,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
        )
        said = "".join(file.read_text() for file in sorted(Path("results").rglob("std*.txt")))
    passed = done.returncode == 0 and bool(said) and "Traceback (most recent call last)" not in said
    print(f"{'ok  ' if passed else 'FAIL'} {revision} {scenario}", flush=True)
    if not passed:
        print(done.stdout, done.stderr, said, sep="\n")
    return passed


def main(part=""):
    scores = {}
    for revision in ("2026-07-28", "2025-11-25"):
        for name, scenarios in ((revision, required(revision)), (f"{revision}, optional", OPTIONAL)):
            scores[name] = [passes(scenario, revision) for scenario in scenarios if part in scenario]
    for revision, results in scores.items():
        print(f"{revision}: {sum(results)} of {len(results)}")
    return 0 if any(scores.values()) and all(map(all, scores.values())) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
