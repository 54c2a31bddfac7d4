"""The cells: made on demand, kept warm, retired when idle, and replaced when they die."""

import os
import select
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from reach_sandbox.pool.spawner import Spawner
from reach_worker.channel import Channel
from reach_worker.messages import Outcome, Ruling, Run, Started, Stop
from reach_worker.notes import Attempt, note_path, read_note

IDLE_LIFE = 10.0


class Lost(NamedTuple):
    """The worker died, and so has every process of its job."""

    began: bool


class _Cell[T]:
    def __init__(self, number: int, sealed: bool, channel: Channel[Outcome | Started]) -> None:
        self.number, self.sealed, self.channel = number, sealed, channel
        self.job: T | None = None
        self.attempt: Attempt = (0, 0)
        self.idle_since = 0.0
        self.last_report = 0
        self.is_stale = False


class Workers[T]:
    def __init__(
        self, folder: str, life: int, poller: select.epoll, idle_life: float, spare: int
    ) -> None:
        """`spare` cells stay, however long they are idle."""
        self._folder, self._life, self._poller, self._idle_life = folder, life, poller, idle_life
        self._spare = spare
        self._spawner = Spawner(folder, life)
        self._mounts = os.open("/proc/self/mountinfo", os.O_RDONLY)
        poller.register(self._mounts, select.EPOLLPRI)
        self._numbers = count(1)
        self._cells: dict[int, _Cell[T]] = {}
        self._idle: list[_Cell[T]] = []
        """The longest idle first."""
        self._buried: list[int] = []
        self._reports = self._recorded = 0
        self.running: dict[T, _Cell[T]] = {}

    def start(self, job: T, run: Run, fds: Sequence[int], sealed: bool) -> None:
        cell = next((cell for cell in reversed(self._idle) if cell.sealed == sealed), None)
        if cell:
            self._idle.remove(cell)
        else:
            cell = self._grow(sealed)
        run.all_recorded = cell.last_report <= self._recorded
        try:
            cell.channel.send(run, fds)
        except EOFError:
            pass  # `receive` will say so
        except OSError:
            cell.channel.hang_up()
            raise
        cell.job, cell.attempt = job, (run.job, run.attempt)
        self.running[job] = cell

    def tell(self, job: T, message: Stop | Ruling) -> None:
        with suppress(EOFError):
            self.running[job].channel.send(message)

    def receive(self, fd: int) -> tuple[T, Outcome | Started | Lost] | None:
        """Call it when the poller finds `fd` readable."""
        if fd == self._mounts:
            self._outdate_views()
            return None
        cell = self._cells[fd]
        report: Outcome | Started | Lost
        try:
            report, _ = cell.channel.receive()
        except EOFError:
            self._bury(cell)
            note = read_note(note_path(self._folder, cell.number))
            report = (note or {}).get(cell.attempt) or Lost(note is None or cell.attempt in note)
        else:
            if isinstance(report, Started):
                return None if cell.job is None else (cell.job, report)
            if cell.is_stale:
                cell.channel.hang_up()
            elif not report.retiring:
                cell.idle_since = time.monotonic()
                self._idle.append(cell)
        job, cell.job = cell.job, None
        if job is None:
            return None
        cell.last_report = self._reports = self._reports + 1
        del self.running[job]
        return job, report

    def recorded(self) -> None:
        """The ledger has every report so far, so the cells' notes on them can go."""
        self._recorded = self._reports
        while self._buried:
            with suppress(OSError):
                os.unlink(note_path(self._folder, self._buried.pop()))

    def retire_idle(self) -> float | None:
        """Returns the time of the next retirement."""
        while len(self._idle) > self._spare:
            if (retirement := self._idle[0].idle_since + self._idle_life) > time.monotonic():
                return retirement
            self._idle.pop(0).channel.hang_up()
        return None

    def failure(self) -> str:
        return self._spawner.last_words()

    def close(self) -> None:
        for cell in self._cells.values():
            cell.channel.hang_up()
            cell.channel.close()
        self._spawner.close()
        os.close(self._mounts)

    def _outdate_views(self) -> None:
        """A sealed cell has a copy of the host's mounts, and would write beneath a new one."""
        for cell in self._cells.values():
            cell.is_stale = cell.sealed
            if cell.sealed and cell in self._idle:
                self._idle.remove(cell)
                cell.channel.hang_up()

    def _grow(self, sealed: bool) -> _Cell[T]:
        if not self._spawner.is_alive():
            dead, self._spawner = self._spawner, Spawner(self._folder, self._life)
            dead.close()
        number = next(self._numbers)
        connection = self._spawner.fork(number, sealed)
        cell: _Cell[T] = _Cell(number, sealed, Channel(connection, Outcome | Started))
        self._cells[cell.channel.fd] = cell
        self._poller.register(cell.channel.fd, select.EPOLLIN)
        return cell

    def _bury(self, cell: _Cell[T]) -> None:
        del self._cells[cell.channel.fd]
        self._poller.unregister(cell.channel.fd)
        cell.channel.close()
        if cell in self._idle:
            self._idle.remove(cell)
        self._buried.append(cell.number)
