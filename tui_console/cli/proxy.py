"""Carries out `proxy`. For a command line it imports neither the config's tables nor mcp, so that it starts at once."""

import argparse
import os
import signal
import sys
from typing import Any, NoReturn, cast

from tui_console.base import collector
from tui_console.base.errors import UserError
from tui_console.config.options import Options

USAGE = "Give either a server of config.toml or a command: `tuiconsole proxy shop`, `tuiconsole proxy -- node shop.js`"


def proxy_command(args: argparse.Namespace, options: Options) -> NoReturn:
    if bool(args.server) == bool(args.words):
        raise UserError(USAGE)
    if args.words:
        sys.modules.setdefault("ssl", cast(Any, None))  # asyncio does without it, and OpenSSL would take 4 MB
    from tui_console.servers.proxy import service, upstream

    if args.server:
        from tui_console.cli.headless import require_trust

        require_trust(options)
    server = upstream.from_config(args.server, options) if args.server else upstream.from_words(args.words)
    collector.resume(collector.FOR_THE_SCREEN)
    sys.setswitchinterval(0.0005)  # so that masking a capture never keeps a frame waiting for long
    status = service.run(server, args.capture)
    if status < 0:  # end as the server did
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.stderr.flush()
    os._exit(status)  # a thread still waits on the client's pipe
