"""This machine and its clock."""

import asyncio
import os
import platform
import socket
from datetime import datetime

from tui_console import tool


class SystemPlugin:
    """Tells the time, and a few facts about this machine."""

    title = "System"

    @tool(read_only=True, examples=["tell me today's date", "which day of the week is it?", "give me the current time"])
    def get_time(self) -> str:
        """Get the current local date and time, with the weekday and the time zone."""
        now = datetime.now().astimezone()
        return f"{now:%A}, {now.isoformat(' ', 'seconds')} ({now:%Z})"

    @tool(
        read_only=True, examples=["show my hostname", "which IP address do I have?", "which operating system is this?"]
    )
    async def get_machine_info(self) -> dict[str, object]:
        """Get this computer's host name, local IP addresses, operating system, processors and memory."""
        import psutil

        interfaces = await asyncio.to_thread(psutil.net_if_addrs)
        addresses = [a.address for found in interfaces.values() for a in found if a.family == socket.AF_INET]
        return {
            "host_name": socket.gethostname(),
            "addresses": [address for address in addresses if not address.startswith("127.")] or addresses,
            "system": f"{platform.system()} {platform.release()} ({platform.machine()})",
            "processors": os.cpu_count(),
            "memory_gb": round(psutil.virtual_memory().total / 2**30, 1),
        }

    @tool(read_only=True, examples=["which environment variables are set?", "show the env vars"])
    def list_environment(self) -> list[str]:
        """List the names of the environment variables. Their values are never given, and secrets are left out."""
        return sorted(os.environ)
