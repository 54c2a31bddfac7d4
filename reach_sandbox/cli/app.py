"""Runs a command line, and turns an error into a message and an exit code."""

import os
import sys
from contextlib import suppress

from reach_sandbox.cli import exits
from reach_sandbox.cli.client import leave
from reach_sandbox.cli.commands import TAKE_A_COMMAND, function_of, named_by
from reach_sandbox.cli.parameters import NotPlainError, read_plainly
from reach_sandbox.cli.printing import ReaderLeftError, complain, flush
from reach_sandbox.errors import ReachError
lazy from reach_sandbox.cli.full_parser import run_with_typer


def run_app() -> None:
    _open_standard_streams()
    # At once: all is closed by then, and a thread may still be waiting for standard input.
    leave(run_words(sys.argv[1:]))


def run_words(words: list[str]) -> int:
    try:
        code = _dispatch(words)
        flush()
    except ReachError as error:
        complain(error.message, error.hint)
        code = exits.OUR_ERROR
    except KeyboardInterrupt:
        code = exits.INTERRUPTED
    except BrokenPipeError, ReaderLeftError:
        code = exits.READER_LEFT
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        complain(f"{where}{error.strerror or error}")
        code = exits.OUR_ERROR
    except MemoryError:
        complain("out of memory")
        code = exits.OUR_ERROR
    except ImportError as error:  # out of descriptors, as a rule
        print(f"reach: cannot load a part of itself: {error}", file=sys.stderr)
        code = exits.OUR_ERROR
    except Exception:  # a bug, which must not pass for the command's own exit code 1
        sys.excepthook(*sys.exc_info())
        code = exits.OUR_ERROR
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):  # we are failing already
            stream.flush()
    return code or 0


def _dispatch(words: list[str]) -> int:
    if (name := named_by(words)) is None:
        return run_with_typer(words)
    command, rest = function_of(name), words[name.count(" ") + 1 :]
    try:
        values = read_plainly(command, rest, mixed=name not in TAKE_A_COMMAND)
    except NotPlainError:
        return run_with_typer(words)
    return command(**values)


def _open_standard_streams() -> None:
    """If one was closed, a file of ours would take its number and be handed to the job."""
    for fd, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            os.dup2(os.open(os.devnull, os.O_RDWR), fd)
            setattr(sys, name, open(fd, "w" if fd else "r"))  # noqa: SIM115
