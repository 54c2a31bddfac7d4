"""The one door. Every command, from every interface, comes in here."""

import os
import select
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial

from reach_sandbox import admission
from reach_sandbox.caller import Caller
from reach_sandbox.control import Control, Query, Unfinished
from reach_sandbox.errors import ReachError
from reach_sandbox.job import Job
from reach_sandbox.pool.lane import Lane
from reach_sandbox.pool.workers import IDLE_LIFE
from reach_sandbox.request import Request
from reach_sandbox.result import Result
from reach_sandbox.state import State
from reach_worker.probe import unsupported
lazy from reach_sandbox.scheduler import Scheduler  # only Linux can import it

MAX_QUEUED = 1024
_LONGEST_POLL = 3600
_LONGEST_ANSWER = 5


class Coordinator:
    """Safe from any thread. Other threads only leave errands, and the loop's thread acts."""

    def __init__(
        self,
        state: State,
        workers: int | None = None,
        max_queued: int = MAX_QUEUED,
        idle_life: float = IDLE_LIFE,
        keeps_warm: bool = False,
    ) -> None:
        if reason := unsupported():
            raise ReachError(reason, "`reach check` works here; to run, use a Linux machine or VM")

        self.state = state
        self.lane: Lane[Job] = Lane(workers)
        """For the jobs that name no other."""
        self.stopping = False
        self._capacity = self.lane.width.most + max_queued
        self._unfinished: set[Job] = set()
        self._errands: deque[Callable[[], None]] = deque()
        self._door = threading.Condition()  # reentrant: a signal handler may interrupt its holder
        self._open = True
        self._failure: Exception | None = None
        self._poller = select.epoll()
        spare = 2 * self.lane.width.most if keeps_warm else 0  # plain and sealed
        self._scheduler = Scheduler(state, idle_life, spare, self._poller)
        self.name = self._scheduler.owner.name
        self._control = Control(self._scheduler.owner.folder, self._answer)
        self._poller.register(self._control.fd, select.EPOLLIN)
        self._bell = os.eventfd(0)
        self._poller.register(self._bell, select.EPOLLIN)
        self._thread = threading.Thread(target=self._serve, name="reach", daemon=True)
        self._thread.start()

    def submit(
        self, caller: Caller, request: Request, screen: bool = True, lane: Lane[Job] | None = None
    ) -> Job:
        """Waits while the queue is full.

        Every job is judged when it starts. With `screen` it is judged now as well, so that a
        refusal does not wait for a worker.
        """
        job = Job(caller, request, lane or self.lane, self._stop_job)
        if screen or request.locks or request.dry_run:
            admission.judge(job)
        job.add_done_callback(self._make_room)
        with self._door:
            # A callback that waited for room would wait for ever.
            while self._open and len(self._unfinished) >= self._capacity and not self.in_loop:
                self._door.wait()
            if not self._open:
                raise ReachError("this coordinator is closed")
            self._unfinished.add(job)
            self._leave(partial(self._admit, job))
        return job

    @property
    def in_loop(self) -> bool:
        return threading.current_thread() is self._thread

    def stop(self, at_once: bool = False, lane: Lane[Job] | None = None) -> None:
        """Start nothing new, and end what runs. Safe in a signal handler: it does not wait."""
        (lane or self).stopping = True
        self._leave(partial(self._stop_all, at_once, lane))

    def drain(self, lane: Lane[Job]) -> None:
        """Stop a lane's jobs, and wait for their results."""
        self.stop(lane=lane)
        with self._door:
            jobs = [job for job in self._unfinished if job.lane is lane]
        wait(jobs)

    def reassign(self, job: Job, caller: Caller) -> None:
        """Unless it runs already, the job will start under this caller's policy."""
        self._leave(partial(self._scheduler.reassign, job, caller))

    def unfinished(self) -> list[Job]:
        with self._door:
            return list(self._unfinished)

    @property
    def has_failed(self) -> bool:
        return self._failure is not None

    def close(self) -> None:
        """Wait for every job, then for the workers."""
        with self._door:
            self._open = False
            self._door.notify_all()
            self._leave(lambda: None)
        self._thread.join()
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def _make_room(self, job: Future[Result]) -> None:
        with self._door:
            self._unfinished.discard(job)
            self._door.notify()

    def _stop_job(self, job: Job, at_once: bool) -> None:
        self._leave(partial(self._scheduler.stop, job, at_once))

    def _leave(self, errand: Callable[[], None]) -> None:
        with self._door:
            if self._bell >= 0:
                self._errands.append(errand)
                os.eventfd_write(self._bell, 1)

    def _admit(self, job: Job) -> None:
        self._scheduler.admit(job)
        if self.stopping or job.lane.stopping:
            self._scheduler.stop(job, at_once=False)

    def _stop_all(self, at_once: bool, lane: Lane[Job] | None) -> None:
        for job in list(self._scheduler.jobs):
            if lane in (None, job.lane):
                self._scheduler.stop(job, at_once)

    def _answer(self, query: Query) -> list[Unfinished]:
        answer: Future[list[Unfinished]] = Future()
        self._leave(lambda: answer.set_result(self._find(query)))
        return answer.result(_LONGEST_ANSWER)

    def _find(self, query: Query) -> list[Unfinished]:
        described = {job: self._scheduler.describe(job) for job in self._scheduler.jobs}
        found = {job: shown for job, shown in described.items() if query.matches(shown)}
        if query.cancel:
            for job in found:
                self._scheduler.stop(job, at_once=False)
        return list(found.values())

    def _serve(self) -> None:
        try:
            try:
                self._loop()
            finally:
                with self._door:
                    self._open = False
                    bell, self._bell = self._bell, -1
                os.close(bell)
                self._control.close()
                self._scheduler.close()
                self._poller.close()
        except Exception as error:
            self._failure = error
            self._abandon(error)

    def _loop(self) -> None:
        scheduler, alarm = self._scheduler, None
        while self._open or self._errands or scheduler.jobs:
            timeout = (
                None if alarm is None else min(max(alarm - time.monotonic(), 0), _LONGEST_POLL)
            )
            for fd, _ in self._poller.poll(timeout):
                if fd == self._bell:
                    os.eventfd_read(fd)
                elif fd == self._control.fd:
                    self._control.accept()
                else:
                    scheduler.receive(fd)
            while self._errands:
                self._errands.popleft()()
            alarm = scheduler.turn()

    def _abandon(self, error: Exception) -> None:
        """Our own failure must not leave anyone waiting."""
        for job in list(self._unfinished):
            if not job.done():
                job.set_exception(error)
