"""Everything that reach itself writes. Text from outside cannot steer the terminal."""

import json
import os
import sys
from contextlib import suppress
from typing import BinaryIO

from reach_sandbox.display import shortened, spelled, visible
from reach_sandbox.result import Result, Status

_HEADLINES = {
    Status.DENIED: "denied",
    Status.NEEDS_APPROVAL: "refused",
    Status.NOT_FOUND: "not found",
    Status.PLANNED: "would run",
}


class ReaderLeftError(Exception):
    """Not an OSError, which would be taken for trouble with some file."""


def say(text: str) -> None:
    _write(sys.stdout.buffer, f"{visible(text)}\n".encode(sys.stdout.encoding, "backslashreplace"))


def say_json(value: object) -> None:
    _write(sys.stdout.buffer, f"{json.dumps(value)}\n".encode())


def complain(headline: str, *details: str) -> None:
    lines = [f"reach: {headline}", *(f"  {detail}" for detail in details if detail)]
    with suppress(OSError):  # there is nowhere left to say so
        print(*map(visible, lines), sep="\n", file=sys.stderr, flush=True)


def explain(result: Result, even_if_plain: bool = False, where: str = "") -> None:
    """Say what the command's own output and exit code do not."""
    if result.status is Status.OK and not result.hint:
        return
    headline = (
        f"{_HEADLINES.get(result.status, result.status)}: {shortened(spelled(result.command))}"
    )
    headline = f"{where}: {headline}" if where else headline
    if result.status is Status.OK:
        complain(headline, *result.hint.splitlines())
    elif result.status is not Status.FAILED or not result.exit_code:
        complain(headline, result.reason, *result.hint.splitlines())
    elif even_if_plain or result.hint:
        complain(f"{headline} (exit {result.exit_code})", *result.hint.splitlines())


def copy_output(result: Result) -> None:
    """Each stream whole, if it was kept whole."""
    streams = (
        (sys.stdout.buffer, result.stdout_bytes, result.stdout_path),
        (sys.stderr.buffer, result.stderr_bytes, result.stderr_path),
    )
    spooled = [path for _, _, path in streams if path and os.path.exists(path)]
    for sink, data, path in streams:
        if path and path in spooled:
            with open(path, "rb") as whole:
                while chunk := whole.read(1 << 20):
                    _write(sink, chunk)
        elif data:
            _write(sink, data)
    if result.stderr_bytes:
        flush()
    if result.truncated and not spooled:
        complain(f"only part of the output of job {result.id} was kept")


def flush() -> None:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except BrokenPipeError:
        raise ReaderLeftError from None


def _write(sink: BinaryIO, data: bytes) -> None:
    try:
        sink.write(data)
    except BrokenPipeError:
        raise ReaderLeftError from None
