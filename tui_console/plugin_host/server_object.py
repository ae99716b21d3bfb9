"""Connects an MCP server object in a plugin's file as a server, which loads and reloads as a plugin does."""

import asyncio
import io
import os
from dataclasses import replace

from tui_console.config.config import Entry
from tui_console.config.tables.server import ServerSettings
from tui_console.plugin_host.discovery.planning import Launch
from tui_console.plugin_host.discovery.targets import Target
from tui_console.plugin_host.worker import protocol
from tui_console.plugin_host.worker_client import WorkerClient
from tui_console.plugin_host.worker_service import WorkerService
from tui_console.process.child import Process
from tui_console.process.pipes import Writer, read_lines
from tui_console.servers.client.context import ConnectionContext
from tui_console.servers.connector import Connector
from tui_console.servers.environment import USUAL
from tui_console.servers.errors import ServerError
from tui_console.servers.server import Server
from tui_console.servers.transports.process import LocalProcess
from tui_console.sources.registry import Registry
from tui_console.sources.supervisor import Ending, Run
from tui_console.tools.host import Host
from tui_console.tools.tool import Failure


class ServerObject(Server):
    target: Target
    launch: Launch

    def __init__(self, name: str, registry: Registry, host: Host) -> None:
        super().__init__(name, registry, Connector(registry, host))

    @property
    def section(self) -> str:
        return "plugins"

    def take_code(self, target: Target, launch: Launch) -> None:
        """Say what it runs. The reference to that stands where another server has its command."""
        self.target = target
        self.launch = replace(launch, env=(*USUAL.items(), *launch.env))
        settings = ServerSettings(command=":".join([str(target.code), *target.members]))
        self.configure(Entry(settings, None, self._registry.toolbox.config.options.folder))
        self.location = target.location


class ServerObjectService(WorkerService[ServerObject]):
    async def connect(self, run: Run) -> Ending:
        def start(context: ConnectionContext) -> LocalProcess:
            tunnel = _Tunnel(loaded.worker, protocol.handle(server.target.code, protocol.SERVER), context)
            return LocalProcess(tunnel, tunnel.stop, context)

        [server] = self.sources
        self._launch = server.launch
        library = asyncio.create_task(server.connector.library.load(remote=False))  # while the worker loads it too
        run.cleanup.callback(library.cancel)
        try:
            loaded = await self._load(run, [server.target])
        except Exception as error:
            return Ending(self._explain(error), is_final=True)
        found = loaded.plugins[server.target]
        if isinstance(found, Failure):
            return Ending(found, is_final=True)
        if protocol.SERVER not in found:  # its plugins have been declared in this one's place
            return Ending(Failure("It holds no server any more."), is_final=True)
        server.facts["skipped"] = found[protocol.SERVER].skipped
        return await server.connect(run, start)


class _Tunnel(Process):
    """Stands in for a server's process. What passes through its pipes goes to and from the worker."""

    def __init__(self, worker: WorkerClient, plugin: str, context: ConnectionContext) -> None:
        (its_input, stdin), (stdout, its_output) = os.pipe(), os.pipe()
        super().__init__(os.fdopen(stdin, "wb"), os.fdopen(stdout, "rb"), io.BytesIO())
        self._worker = worker
        self._sending: set[asyncio.Task[None]] = set()
        self._serving = asyncio.create_task(self._serve(plugin, context, Writer(os.fdopen(its_output, "wb"))))
        reading = read_lines(
            os.fdopen(its_input, "rb"), lambda data: self._send(data.decode("latin-1")), protocol.PIECE
        )
        reading.add_done_callback(lambda _: self._send(None))

    async def stop(self, grace: float) -> None:
        await asyncio.wait([self._serving], timeout=grace)

    def kill(self) -> None:
        self._worker.kill("was stopped")

    def _send(self, text: str | None) -> None:
        task = asyncio.create_task(self._worker.tell(protocol.SendToServer(text)))
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)

    async def _serve(self, plugin: str, context: ConnectionContext, output: Writer) -> None:
        try:
            request = protocol.Serve(plugin)
            await self._worker.ask(request, log=context.log, on_event=lambda text: output.write(text.encode("latin-1")))
        except protocol.PluginError as error:
            context.end(ServerError(error.failure.message, error.failure.detail, error.failure.kind))
        finally:
            output.close()
            self._status.set_result(0)
