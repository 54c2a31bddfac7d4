"""Our standard input, as bytes."""

import os
import select
import termios
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from reach_sandbox.cli.printing import complain

_CHUNK = 1 << 16
_PATIENCE = 2.0
_MOST_AHEAD = 32 << 20


def chunks(notice: str = "") -> Iterator[bytes]:
    """Up to the end. If that is long in coming, the notice says what we are waiting for."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        left = max(deadline - time.monotonic(), 0) if notice else None
        readable = select.select([0], [], [], left)[0]
        if notice and time.monotonic() >= deadline:
            complain(notice)
            notice = ""
        if readable:
            if not (chunk := os.read(0, _CHUNK)):
                return
            yield chunk


def is_present() -> bool:
    """A terminal is no input: a job that read it would wait for a user who expects a result."""
    return not (os.isatty(0) or os.path.samestat(os.fstat(0), os.stat(os.devnull)))


def read_ahead(seconds: float) -> tuple[list[bytes], bool]:
    """What arrives within that time, and whether it is all."""
    deadline = time.monotonic() + seconds
    ahead: list[bytes] = []
    size = 0
    while (left := deadline - time.monotonic()) > 0 and size < _MOST_AHEAD:
        if select.select([0], [], [], left)[0]:
            if not (chunk := os.read(0, _CHUNK)):
                return ahead, True
            ahead.append(chunk)
            size += len(chunk)
    return ahead, False


@contextmanager
def raw() -> Iterator[None]:
    """If it is a terminal, let every key through to the job's, Ctrl-C too."""
    if not os.isatty(0):
        yield
        return
    before = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    try:
        yield
    finally:
        # Flushed, so that the terminal's replies to the job's escapes do not reach the shell.
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSAFLUSH, before)
