"""The supervisor's promises hold in whatever order things happen."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from tests.support import until
from tui_console.base.watcher import Watcher
from tui_console.sources.supervisor import Ending, Service, Supervisor
from tui_console.tools.tool import Failure


class Toy(Service):
    """Each step takes a turn of the event loop, so that events can come between any two."""

    def __init__(self):
        self.state, self.alive, self.build_failure = "off", {}, None

    def show(self, state, failure=None, status=""):
        self.state, self.failure = state, failure

    async def build(self):
        await asyncio.sleep(0)
        return self.build_failure

    async def connect(self, run):
        self.alive[run] = asyncio.Event()
        run.cleanup.callback(self.alive.pop, run)
        run.cleanup.push_async_callback(asyncio.sleep, 0)
        await asyncio.sleep(0)
        run.is_up = run.has_served = True
        if run.is_current:
            self.show("ready")
        await self.alive[run].wait()
        return Ending(Failure("It crashed."))


STEPS = ["start", "restart", "stop", "crash", "break", "mend", "begin", "end", *["turn"] * 6]


@given(st.lists(st.sampled_from(STEPS), max_size=60))
def test_requests_outlast_a_reload_and_one_run_is_left_in_the_end(steps):
    async def turns():
        for _ in range(20):
            await asyncio.sleep(0)

    async def play():
        toy, serving = Toy(), []
        supervisor = Supervisor(toy, Watcher(enabled=False), is_attended=True)
        supervisor.start()
        for step in steps:
            current = [run for run in toy.alive if run.is_current and run.is_up]
            assert len(current) <= 1
            if step == "turn":
                await asyncio.sleep(0)
            elif step in ("start", "restart"):
                supervisor.start(at_once=step == "restart")
            elif step == "stop":
                supervisor.stop(at_once=False)
            elif step in ("break", "mend"):
                toy.build_failure = Failure("No.") if step == "break" else None
            elif step == "crash" and current:
                toy.alive[current[0]].set()
            elif step == "begin" and current:
                serving += current
                current[0].begin_request()
            elif step == "end" and serving:
                serving.pop().end_request()
        toy.build_failure = None
        supervisor.start()
        await turns()
        assert {"crash", "restart"} & set(steps) or set(serving) <= set(toy.alive)
        for run in serving:
            run.end_request()
        await turns()
        assert (toy.state, len(toy.alive)) == ("ready", 1)
        await supervisor.close()
        assert (toy.alive, supervisor.has_stopped) == ({}, True)

    asyncio.run(play())


async def test_an_exception_in_a_service_is_its_failure():
    toy = Toy()
    toy.alive = None
    Supervisor(toy, Watcher(enabled=False), is_attended=True).start()
    await until(lambda: toy.state == "failed")
    assert "TypeError" in toy.failure.message
