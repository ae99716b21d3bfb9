"""A module of ours in a process that starts when it is needed."""

import os

import pytest

from tests.support import until, write
from tui_console.process.on_demand import OnDemandProcess, ProcessEndedError, ProcessError

SERVICE = """
    import asyncio, os, sys
    from tui_console.process.channel import Channel, claim_stdio

    async def answer(method, params, emit):
        if method == "die":
            print("out of cheese", flush=True, file=sys.stderr)
            os._exit(3)
        return {"pid": os.getpid}[method]()

    async def main():
        await Channel(*claim_stdio(), answer).closed

    asyncio.run(main())
"""


@pytest.fixture
def make(folder):
    write("service.py", SERVICE)
    made = []

    def make(**options):
        made.append(OnDemandProcess("It", "service", lambda: os.environ | {"PYTHONPATH": str(folder)}, **options))
        return made[-1]

    yield make
    for process in made:
        process.kill()


async def test_a_process_that_died_says_why_and_answers_the_next_request(make):
    process = make()
    first = await process.request("pid")
    with pytest.raises(ProcessError, match="nothing"):
        await process.request("nothing")
    with pytest.raises(ProcessEndedError, match=r"(?s)It exited with status 3.*out of cheese"):
        await process.request("die")
    assert await process.request("pid") != first


async def test_an_idle_process_is_ended_and_comes_back(make):
    process = make(idle_limit=0.01)
    first = await process.request("pid")
    await until(lambda: process.child is None)
    assert await process.request("pid") != first
