"""The processes on this machine."""

import asyncio
import re
from contextlib import suppress
from datetime import datetime
from pathlib import PurePath
from typing import Annotated, Any

import psutil
from pydantic import Field

from tui_console import Context, ToolError, tool


class ProcessesPlugin:
    """Counts, finds, lists and ends the processes on this machine."""

    title = "Processes"

    @tool(read_only=True, examples=["number of running programs", "count the processes"])
    def count_processes(self) -> str:
        """Count how many processes are running on this machine."""
        return f"{len(psutil.pids())} processes are running."

    @tool(
        read_only=True,
        examples=[
            "is java still running?",
            "check whether firefox is open",
            "look up the pid of postgres",
            "search for processes named node",
        ],
    )
    async def find_processes(self, name: str) -> str:
        """Search the running processes by name, to see whether a program is running and what its process id is.

        Args:
            name: The program's name, or a part of it.
        """
        found = await asyncio.to_thread(lambda: [_row(p) for p in _running() if _plain(name) in _plain(p.info["name"])])
        return "\n".join(found) or f"No running process has {name!r} in its name."

    @tool(
        read_only=True,
        examples=["show the top 10 processes", "which programs use the most memory?", "show processes with details"],
    )
    async def list_processes(self, limit: Annotated[int, Field(ge=1)] = 20, details: bool = False) -> str:
        """List the running processes, those that use the most memory first.

        Args:
            limit: How many to list.
            details: Also give detailed information: user, state, threads, start time and program file.
        """
        every = sorted(await asyncio.to_thread(_running), key=_megabytes, reverse=True)
        rows = await asyncio.to_thread(lambda: [_row(process, details) for process in every[:limit]])
        return "\n".join([f"{len(rows)} of {len(every)} processes:", *rows])

    @tool(examples=["terminate firefox", "force quit the process with pid 4242", "stop the program named java"])
    async def kill_process(self, ctx: Context, name: str | None = None, pid: int | None = None) -> str:
        """Kill a running process, by name or by id. The user sees what matched and is asked first.

        Args:
            name: The program's name.
            pid: The process id.
        """
        name = name if name and _plain(name) else None
        if name is None and pid is None:
            raise ToolError("Give the name or the pid of the process.")
        victims = await asyncio.to_thread(_victims, name, pid)
        started = await asyncio.to_thread(psutil.Process(await ctx.console_pid()).children, recursive=True)
        if pid is None:
            victims = [process for process in victims if process not in started]
        if not victims:
            raise ToolError(f"{name!r} is one of this console's plugins or servers. To kill it, give its pid.")
        ours = ", one of this console's plugins or servers"
        rows = [_row(process) + (ours if process in started else "") for process in victims]
        question = "\n".join([f"Kill {len(victims)} {'process' if len(victims) == 1 else 'processes'}?", *rows])
        if not await ctx.confirm(question, every_time=True):
            raise ToolError("The user did not allow it. Nothing was killed.")
        return await asyncio.to_thread(_end, victims)


def _running() -> list[Any]:
    every = psutil.process_iter(["name", "memory_info", "status"])
    return [process for process in every if process.info["name"] and process.info["status"] != psutil.STATUS_ZOMBIE]


def _plain(name: str) -> str:
    return re.sub(r"\.exe$|[\s_-]", "", name.lower())


def _victims(name: str | None, pid: int | None) -> list[Any]:
    matched = [process for process in _running() if pid in (None, process.pid)]
    matched = _named(name, matched) if name else matched
    if not matched:
        wanted = [f"the {key} {value!r}" for key, value in {"name": name, "pid": pid}.items() if value is not None]
        hint = _similar(name) if name else ""
        raise ToolError(f"No running process has {' and '.join(wanted)}. Nothing was killed.{hint}")
    ours = {psutil.Process(), *psutil.Process().parents()}
    if ours.issuperset(matched):
        raise ToolError("That is this console, or a process that it runs under. Nothing was killed.")
    return [process for process in matched if process not in ours]


def _named(name: str, every: list[Any]) -> list[Any]:
    """Pick those with exactly this name, or else those of the only program that has it as a word: "Google Chrome"."""
    if exact := [process for process in every if _plain(process.info["name"]) == _plain(name)]:
        return exact
    word = re.compile(rf"(?<![^\W_]){re.escape(name.strip())}(?![^\W\d_])", re.IGNORECASE)
    programs = {process: program for process in every if word.search(program := _program(process))}
    return list(programs) if len(_plain(name)) > 2 and len(set(programs.values())) == 1 else []


def _similar(name: str) -> str:
    names = {process.info["name"] for process in _running()}
    near = sorted(other for other in names if _plain(name) in _plain(other) or _plain(other) in name.lower().split())
    return f" Similar names: {', '.join(near[:10])}." if near else ""


def _program(process: Any) -> str:
    """Give the name that people know a program by, which on macOS is that of its bundle."""
    bundles = []
    with suppress(psutil.Error):
        bundles = [part.removesuffix(".app") for part in PurePath(process.exe()).parts if part.endswith(".app")]
    return bundles[0] if bundles else str(process.info["name"]).removesuffix(".exe")


def _megabytes(process: Any) -> float:
    return float(process.info["memory_info"].rss / 2**20) if process.info["memory_info"] else 0.0


def _row(process: Any, details: bool = False) -> str:
    """Describe a process, but never by its command line, which may hold a password."""
    row = f"- {process.info['name']} (pid {process.pid}, {_megabytes(process):.0f} MB)"
    with suppress(psutil.Error):
        if details:
            more = process.as_dict(["username", "status", "num_threads", "create_time", "exe"], ad_value="")
            started = datetime.fromtimestamp(more["create_time"] or 0)
            row += f": {more['username']}, {more['status']}, {more['num_threads']} threads, since {started:%F %R}"
            if more["exe"]:
                row += f", {more['exe']}"
    return row


def _end(victims: list[Any]) -> str:
    """Ask each to end, and force those that have not after three seconds."""
    for ending in (psutil.Process.terminate, psutil.Process.kill):
        signalled = []
        for process in filter(_is_alive, victims):
            with suppress(psutil.Error):
                ending(process)
                signalled.append(process)
        for _ in range(60):
            if any(map(_is_alive, signalled)):
                psutil.wait_procs(signalled, timeout=0.05)
    ended = [_row(process) for process in victims if not _is_alive(process)]
    survivors = [_row(process) for process in victims if _is_alive(process)]
    killed = ["Killed:", *ended] if ended else []
    if survivors:
        raise ToolError("\n".join(["Could not kill (access denied?):", *survivors, *killed]))
    return "\n".join(killed)


def _is_alive(process: Any) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False
