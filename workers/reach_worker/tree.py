"""Every process of the running job: measured, signalled, and buried."""

import fcntl
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from reach_worker import kernel
from reach_worker.cgroups import JobGroup
from reach_worker.messages import Bounds, Ending, Run


class Usage(NamedTuple):
    cpu: float
    memory: int


class Tree:
    """The descendants of this process. As a subreaper it inherits the orphans among them."""

    def __init__(self) -> None:
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        self.leaders: list[int] = []
        self.status: int | None = None
        self.cpu = 0.0
        self.max_rss = 0
        self.started = 0.0
        self.fired: Ending | None = None
        """The limit that the kernel has held the job to."""
        self._group: JobGroup | None = None

    def start(self, run: Run, spawn: Callable[[], list[int]]) -> None:
        self.started, self.fired = time.monotonic(), None
        # A cgroup costs more than a small job does, so an understood one gets it only if it lasts.
        group = self._group = JobGroup.make() if run.own_session else None
        with group.visit() if group else nullcontext():
            self.adopt(spawn())
        if group:
            group.limit(run.bounds)

    def enclose(self, pids: list[int], bounds: Bounds) -> None:
        """Put a job that is already running in a cgroup, if it has none and we can."""
        if self._group is None and (group := JobGroup.make()):
            self._group = group
            group.admit(pids)
            group.limit(bounds)

    def adopt(self, leaders: list[int]) -> None:
        self.leaders, self.status, self.cpu, self.max_rss = leaders, None, 0.0, 0

    def reap(self) -> bool:
        """Collect the dead. True if anything still lives."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            self.cpu += usage.ru_utime + usage.ru_stime
            self.max_rss = max(self.max_rss, usage.ru_maxrss * 1024)
            if pid in self.leaders[-1:]:
                self.status = status

    def end(self) -> bool:
        """Kill all and wait until they are gone. False if some are not ours to kill."""
        pause = 0.0002
        while (alive := self.reap()) and self._kill():
            time.sleep(pause)
            pause = min(pause * 2, 0.05)
        self.leaders = []
        if self._group:
            self.cpu = max(self.cpu, self._consult_group())
            self._group.remove()
            self._group = None
        return not alive

    def _kill(self) -> bool:
        if self._group:
            self._group.kill()
        return self.send(signal.SIGKILL)

    def _consult_group(self) -> float:
        """Notes a limit that has fired, and returns the CPU time."""
        if self._group is None:
            return 0.0
        self.fired = self._group.fired()
        return self._group.cpu()

    def measure(self, pids: list[int], memory_limit: int) -> Usage:
        cpu, resident, processes = self.cpu, 0, []
        for pid in pids:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                cpu += sum(process.cpu_times()[:4])
                resident += process.memory_info().rss
                processes.append(process)
        # That sum counts shared pages once for each process, and misses files kept in memory.
        # The fair one is far slower, so it is taken only where it could matter.
        if resident + psutil.virtual_memory().shared > memory_limit:
            resident = _fair_size(processes)
        self.max_rss = max(self.max_rss, resident)
        return Usage(max(cpu, self._consult_group()), resident)

    def pids(self) -> list[int]:
        raise NotImplementedError

    def send(self, number: int) -> bool:
        raise NotImplementedError


class SealedTree(Tree):
    """For the init of a PID namespace that this process has just created, and for no other."""

    def pids(self) -> list[int]:
        return [pid for pid in psutil.pids() if pid != 1]

    def send(self, number: int) -> bool:
        with suppress(ProcessLookupError):
            os.kill(-1, number)
        return True


class PlainTree(Tree):
    """For a cell among the host's processes."""

    def __init__(self) -> None:
        super().__init__()
        # A dead man's switch. When we die, one end of this pipe closes first, and the kernel
        # sends the other end's "ready" signal to its owner: SIGKILL, to the job's group.
        self._switch = os.pipe()
        for end in self._switch:
            fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)

    def adopt(self, leaders: list[int]) -> None:
        super().adopt(leaders)
        for end in self._switch:
            fcntl.fcntl(end, fcntl.F_SETOWN, -leaders[0])

    def pids(self) -> list[int]:
        return [process.pid for process in psutil.Process().children(recursive=True)]

    def send(self, number: int) -> bool:
        if number == signal.SIGKILL and self.leaders:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.leaders[0], number)  # in one step, which no fork can outrun
        permitted = True
        for process in psutil.Process().children(recursive=True):
            try:
                process.send_signal(number)
            except psutil.NoSuchProcess:
                pass
            except psutil.AccessDenied:
                permitted = False
        return permitted


def _fair_size(processes: list[psutil.Process]) -> int:
    size = 0
    files: dict[int, int] = {}
    for process in processes:
        with suppress(psutil.NoSuchProcess, OSError):
            try:
                size += process.memory_full_info().pss
            except psutil.AccessDenied:
                size += process.memory_info().rss
            files.update(_unmapped_memory_files(process.pid))
    return size + sum(files.values())


def _unmapped_memory_files(pid: int) -> Iterator[tuple[int, int]]:
    """The inode and size of each memfd. A mapped one is part of the process's size already."""
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if os.readlink(link).startswith("/memfd:"):
                status = link.stat()
                if b" %d " % status.st_ino not in Path(f"/proc/{pid}/maps").read_bytes():
                    yield status.st_ino, status.st_blocks * 512
