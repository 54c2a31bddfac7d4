"""Limits that the kernel enforces, where a cgroup v2 has been delegated to us.

Being able to write to a cgroup is no delegation: root can write to all of them.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from reach_worker.messages import Bounds, Ending

DELEGATED = "REACH_CGROUP"
"""This variable names a cgroup that is ours to manage: by its path, or relative to our own."""
JOB_PREFIX = "reach-job-"

_MOUNT = Path("/sys/fs/cgroup")
_SYSTEMD_MARKS = ("user.delegate", "trusted.delegate")
_CALLER = "reach-caller"
_MOST_TASKS = 1 << 22
_PATIENCE = 5.0
_THIS_PROCESS = 0


class JobGroup:
    """One job's cgroup. Its cell holds a lock on it, so one that is unlocked is abandoned."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = os.open(path, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(self._lock)
            raise

    @classmethod
    def make(cls) -> JobGroup | None:
        """A new one for each job, since pages stay charged to a cgroup after their process dies."""
        if parent := delegated():
            with suppress(OSError):  # sampling still holds the job to its limits
                (path := parent / f"{JOB_PREFIX}{os.urandom(8).hex()}").mkdir()
                path.chmod(0o755)  # runtimes read their limits, to size their heaps
                return cls(path)
        return None

    @contextmanager
    def visit(self) -> Iterator[None]:
        """What this process starts meanwhile is born inside. Set the limits once it has left."""
        home = _own_cgroup()
        _move(_THIS_PROCESS, self._path)
        try:
            yield
        finally:
            _move(_THIS_PROCESS, home)

    def admit(self, pids: list[int]) -> None:
        for pid in pids:
            with suppress(OSError):  # it has just died
                _move(pid, self._path)

    def limit(self, bounds: Bounds) -> None:
        settings = {
            "pids.max": min(bounds.procs, _MOST_TASKS),
            "memory.oom.group": 1,
            "memory.swap.max": 0,
            "memory.max": bounds.memory,
        }
        for name, value in settings.items():
            with suppress(FileNotFoundError):  # a kernel without swap
                _write(self._path / name, value)

    def fired(self) -> Ending | None:
        if self._counter("memory.events", "oom"):
            return Ending.MEMORY
        return Ending.PROCS if self._counter("pids.events", "max") else None

    def cpu(self) -> float:
        """Unlike `wait4`, this counts children that nobody waited for."""
        return self._counter("cpu.stat", "usage_usec") / 1e6

    def remove(self) -> None:
        deadline = time.monotonic() + _PATIENCE
        with suppress(OSError):
            while self._counter("cgroup.events", "populated") and time.monotonic() < deadline:
                self.kill()
                time.sleep(0.001)
            for folder, _, _ in os.walk(self._path, topdown=False):  # an unconfined job may nest
                os.rmdir(folder)
        os.close(self._lock)

    def kill(self) -> None:
        """All that is in it, in one step that no fork can outrun."""
        with suppress(OSError):  # before Linux 5.14
            _write(self._path / "cgroup.kill", 1)

    def _counter(self, file: str, name: str) -> int:
        words = (self._path / file).read_bytes().split()
        return int(words[words.index(name.encode()) + 1])


def remove_abandoned() -> None:
    """Those that a crash has left, with whatever still runs in them."""
    if parent := delegated():
        for path in parent.glob(f"{JOB_PREFIX}*"):
            with suppress(OSError):
                JobGroup(path).remove()


@cache
def delegated() -> Path | None:
    """Where jobs' cgroups go. The spawner asks first, so its cells inherit the answer."""
    try:
        return _claim()
    except OSError:
        return None


def _claim() -> Path | None:
    if not (_MOUNT / "cgroup.controllers").exists():
        return None
    own = _own_cgroup()
    given = own.parent if own.name == _CALLER else own
    if named := os.environ.get(DELEGATED):
        given = (given / named).resolve()
    elif not _is_marked(given):
        return None
    # A move takes the right to the cgroup above both of its ends.
    above = Path(os.path.commonpath([own, given]))
    if not all(os.access(each / "cgroup.procs", os.W_OK) for each in (own, given, above)):
        return None
    if not {"memory", "pids"} <= set((given / "cgroup.controllers").read_text().split()):
        return None
    if given == own and not _vacate(own):
        return None
    _write(given / "cgroup.subtree_control", "+memory +pids")
    return given


def _vacate(cgroup: Path) -> bool:
    """One with processes cannot limit its children. We move only ourselves and the coordinator."""
    members = set(map(int, (cgroup / "cgroup.procs").read_text().split()))
    if not members <= {os.getpid(), os.getppid()}:
        return False
    (cgroup / _CALLER).mkdir(exist_ok=True)
    for pid in members:
        _move(pid, cgroup / _CALLER)
    return True


def _is_marked(cgroup: Path) -> bool:
    marks = set(os.listxattr(cgroup)).intersection(_SYSTEMD_MARKS)
    return any(os.getxattr(cgroup, mark) == b"1" for mark in marks)


def _own_cgroup() -> Path:
    unified = Path("/proc/self/cgroup").read_bytes().partition(b"0::/")[2]
    return _MOUNT / os.fsdecode(unified.rstrip(b"\n"))


def _move(pid: int, cgroup: Path) -> None:
    _write(cgroup / "cgroup.procs", pid)


def _write(file: Path, value: int | str) -> None:
    fd = os.open(file, os.O_WRONLY)
    try:
        os.write(fd, str(value).encode())
    finally:
        os.close(fd)
