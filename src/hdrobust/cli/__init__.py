"""The `hdrobust` command. Each subcommand is the `run` of a module that is imported on demand."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from hdrobust.cli.arguments import build_parser
from hdrobust.cli.console import note
from hdrobust.errors import ConvergenceError


def main(argv: Sequence[str] | None = None) -> int:
    """The exit status: 0 on success, 1 if the work failed, 2 if the command was mistyped."""
    options = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        import_module(f"hdrobust.cli.{options.command}").run(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        note("interrupted")
        return 130
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("out of memory")
    except (ValueError, ConvergenceError) as error:
        return _fail(str(error))
    return 0


def _fail(message: str) -> int:
    note("error: " + " ".join(message.splitlines()))
    return 1
