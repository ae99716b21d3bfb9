"""Children forked from one warm parent: they start in milliseconds and share its memory. For Linux.

The console sends the parent four pipes for each child: its stdin, stdout and stderr, and one on which the parent
reports the child's id and later its exit status. When the console goes, however it goes, the parent ends them all.
"""

import os
import signal
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress

from tui_console.base import collector
from tui_console.process.child import Process, kill_group, kill_tree


class Fork(Process):
    """A child of the process that runs `serve_forks` on the other end of `parent`. Raises OSError if that has gone."""

    def __init__(self, parent: socket.socket) -> None:
        (their_input, stdin), (stdout, their_output), (stderr, their_errors), (news, their_news) = (
            os.pipe() for _ in range(4)
        )
        super().__init__(os.fdopen(stdin, "wb"), os.fdopen(stdout, "rb"), os.fdopen(stderr, "rb"))
        self._pid: Future[int] = Future()
        threading.Thread(target=self._reap, args=(news,), daemon=True, name="child-reaper").start()
        theirs = [their_input, their_output, their_errors, their_news]
        try:
            socket.send_fds(parent, [b"f"], theirs)
        finally:
            for descriptor in theirs:
                os.close(descriptor)

    def kill(self) -> None:
        self._pid.add_done_callback(lambda pid: None if self.has_ended else kill_tree(pid.result()))

    def _reap(self, descriptor: int) -> None:
        with os.fdopen(descriptor, "rb") as news:
            pid = news.readline()
            if pid:
                self._pid.set_result(int(pid))
            status = news.readline()
        if pid and not status:  # the parent was killed, and nothing else would watch over its child
            kill_tree(int(pid))
        self._status.set_result(int(status or -signal.SIGKILL))


def serve_forks(console: socket.socket) -> None:
    """Fork on request. Returns only in a child, whose standard streams are then the pipes that were sent."""
    children: dict[int, int] = {}

    def reap(*_: object) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                kill_group(ended[0])
                _tell(children[ended[0]], os.waitstatus_to_exitcode(ended[1]))
                os.close(children.pop(ended[0]))

    signal.signal(signal.SIGCHLD, reap)
    collector.keep_existing()
    while pipes := socket.recv_fds(console, 1, 4)[1]:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        pid = os.fork()
        if pid == 0:
            os.setsid()
            for number in range(3):
                os.dup2(pipes[number], number)
            for descriptor in (*pipes, *children.values(), console.detach()):
                os.close(descriptor)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            return
        children[pid] = pipes.pop()
        _tell(children[pid], pid)
        for descriptor in pipes:
            os.close(descriptor)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for pid in children:
        os.kill(pid, signal.SIGKILL)
        kill_group(pid)
    os._exit(0)


def _tell(descriptor: int, number: int) -> None:
    with suppress(BrokenPipeError):
        os.write(descriptor, b"%d\n" % number)
