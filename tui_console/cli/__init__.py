"""The command line: parses arguments and prints."""

import os
import sys

from tui_console.base import collector


def main() -> None:
    collector.pause()  # whatever runs for long resumes it
    from tui_console.base.errors import UserError
    from tui_console.cli.parser import parse, to_options

    args = parse(sys.argv[1:])
    if args.command != "proxy":  # whose server gets the environment as it is
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every package's metadata
    try:
        if args.command is None:
            from tui_console.cli.screen import open_screen

            status = open_screen(to_options(args), args.yes)
        elif args.command == "proxy":  # it must start at once, and leaves stdout to the server
            from tui_console.cli.proxy import proxy_command

            proxy_command(args, to_options(args))
        else:
            from tui_console.cli.headless import dispatch

            status = dispatch(args, to_options(args))
        sys.stdout.flush()
    except UserError as error:
        from tui_console.base.text import printable

        print(f"tuiconsole: {printable(str(error))}", file=sys.stderr)
        status = 2
    except MemoryError:
        print("tuiconsole: out of memory", file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    collector.keep_existing()  # spares the interpreter a last collection
    sys.exit(status)
