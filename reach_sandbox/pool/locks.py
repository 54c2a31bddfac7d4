"""Named locks: a fair line inside this process, and lock files between processes."""

import hashlib
import os
from collections import deque
from collections.abc import Iterable

from filelock import lock_descriptor, unlock_descriptor


class Lines[T]:
    """A job joins all its lines at once, so no two jobs are ever each ahead of the other."""

    def __init__(self) -> None:
        self._lines: dict[str, deque[T]] = {}
        self._names: dict[T, set[str]] = {}

    def join(self, job: T, names: Iterable[str]) -> bool:
        """True if it is first in all of them."""
        self._names[job] = set(names)
        for name in self._names[job]:
            self._lines.setdefault(name, deque()).append(job)
        return self._is_first(job)

    def leave(self, job: T) -> list[T]:
        """Returns those whose turn has now come."""
        promoted = []
        for name in self._names.pop(job, ()):
            line = self._lines[name]
            was_first = line[0] is job
            line.remove(job)
            if not line:
                del self._lines[name]
            elif was_first and line[0] not in promoted:
                promoted.append(line[0])
        return [each for each in promoted if self._is_first(each)]

    def behind(self, job: T) -> str | None:
        """A line in which it is not the first."""
        names = sorted(self._names.get(job, ()))
        return next((name for name in names if self._lines[name][0] is not job), None)

    def _is_first(self, job: T) -> bool:
        return all(self._lines[name][0] is job for name in self._names[job])


class LockFiles:
    """One job's locks. Every process takes them in the same order, which rules out deadlock.

    The files are never deleted: that would let two processes hold one name.
    """

    def __init__(self, folder: str, names: Iterable[str]) -> None:
        self._folder = folder
        self._wanted = sorted(set(names), reverse=True)
        self._turnstile: int | None = None
        self.fds: list[int] = []

    def take(self) -> str | None:
        """Take as many as are free, without waiting. Returns the name of one that is not."""
        while self._wanted:
            name = self._wanted[-1]
            path = f"{self._folder}/{hashlib.sha256(os.fsencode(name)).hexdigest()}"
            # A waiter keeps the turnstile, so a busy process cannot take the lock back at once.
            if self._turnstile is None:
                self._turnstile = _try_lock(f"{path}.next")
            if self._turnstile is None or (fd := _try_lock(path)) is None:
                return name
            self.fds.append(fd)
            self._wanted.pop()
            self._leave_turnstile()
        return None

    def release(self) -> None:
        self._leave_turnstile()
        while self.fds:
            _unlock(self.fds.pop())

    def _leave_turnstile(self) -> None:
        if self._turnstile is not None:
            _unlock(self._turnstile)
            self._turnstile = None


def _try_lock(path: str) -> int | None:
    fd = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    held = False
    try:
        held = lock_descriptor(fd, blocking=False)
    finally:
        if not held:
            os.close(fd)
    return fd if held else None


def _unlock(fd: int) -> None:
    unlock_descriptor(fd)
    os.close(fd)
