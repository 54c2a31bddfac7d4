"""Our standard input, as bytes."""

import os
import termios
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.printing import complain

STILL_READING = "reading standard input to its end, to keep a copy; -n gives the command none"
_PATIENCE = 2.0
_MOST_AHEAD = 32 << 20


def chunks(notice: str = "") -> Iterator[bytes]:
    """Up to the end. If that is long in coming, the notice says what we are waiting for."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        left = max(deadline - time.monotonic(), 0) if notice else None
        chunk = ambient().read_input(left)
        if notice and time.monotonic() >= deadline:
            complain(notice)
            notice = ""
        if chunk == b"":
            return
        if chunk:
            yield chunk


def is_present() -> bool:
    """A terminal is no input: a job that read it would wait for a user who expects a result."""
    fd = ambient().stdin
    return not (os.isatty(fd) or os.path.samestat(os.fstat(fd), os.stat(os.devnull)))


def read_ahead(seconds: float) -> tuple[list[bytes], bool]:
    """What arrives within that time, and whether it is all."""
    deadline = time.monotonic() + seconds
    ahead: list[bytes] = []
    size = 0
    while (left := deadline - time.monotonic()) > 0 and size < _MOST_AHEAD:
        if (chunk := ambient().read_input(left)) == b"":
            return ahead, True
        if chunk:
            ahead.append(chunk)
            size += len(chunk)
    return ahead, False


@contextmanager
def raw() -> Iterator[None]:
    """If it is a terminal, let every key through to the job's, Ctrl-C too."""
    if not os.isatty(fd := ambient().stdin):
        yield
        return
    before = termios.tcgetattr(fd)
    tty.setraw(fd, termios.TCSANOW)
    try:
        yield
    finally:
        # Flushed, so that the terminal's replies to the job's escapes do not reach the shell.
        with suppress(termios.error):
            termios.tcsetattr(fd, termios.TCSAFLUSH, before)
