"""Empty files made ahead of a job, since a right can be granted only on a file that exists."""

import os
from contextlib import suppress

_UNTOUCHED = 1
"""A modification time, in nanoseconds, that no write leaves."""


def make(paths: list[bytes], umask: int) -> None:
    for path in paths:
        with suppress(OSError):  # the job meets the same error, and reports it in its own words
            fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            try:
                os.fchmod(fd, 0o666 & ~umask)
                os.utime(fd, ns=(_UNTOUCHED, _UNTOUCHED))
            finally:
                os.close(fd)


def remove_untouched(paths: list[bytes]) -> None:
    """`check && touch done` must not leave `done` behind when the check fails."""
    for path in paths:
        with suppress(OSError):
            status = os.lstat(path)
            if status.st_size == 0 and status.st_mtime_ns <= _UNTOUCHED:
                os.unlink(path)
