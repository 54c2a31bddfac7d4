"""Runs any number of requests in bounded memory."""

import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue

from reach_sandbox.caller import Caller
from reach_sandbox.coordinator import Coordinator
from reach_sandbox.job import Job
from reach_sandbox.ledger.history import History
from reach_sandbox.pool.lane import Lane
from reach_sandbox.request import Request
from reach_sandbox.result import RAN, Result

_WINDOW = 256
_HELD_OUTPUT = 32 << 10
_GATHER = 0.02

Numbered = tuple[int, Result]
_Arrival = tuple[int, Result, bool]
"""The last says whether its output has to be fetched from the ledger."""


class Stream:
    """Iterates over bursts of results as they finish, each with its request's position."""

    def __init__(
        self,
        coordinator: Coordinator,
        caller: Caller,
        requests: Iterable[Request],
        lane: Lane[Job] | None = None,
    ) -> None:
        self._coordinator = coordinator
        self._submit = partial(coordinator.submit, caller, screen=False, lane=lane)
        self._width = (lane or coordinator.lane).width.most
        self._requests = requests
        self._window = max(_WINDOW, 4 * self._width)
        self._arrivals: SimpleQueue[_Arrival | None] = SimpleQueue()
        self._failure: BaseException | None = None
        self._submitting = threading.Lock()
        self._jobs: dict[int, Job] = {}
        self._unread = 0
        self._flow = threading.Condition()
        self._feeding = True

    def __iter__(self) -> Iterator[list[Numbered]]:
        # In a thread of its own, since the requests may come from a pipe that has gone quiet.
        feed = partial(copy_context().run, self._feed)
        threading.Thread(target=feed, name="reach-feed", daemon=True).start()
        try:
            while self._feeding or self._unread:
                burst: list[Numbered] = []
                for position, result, shelved in self._next_arrivals():
                    burst.append((position, self._reload(result) if shelved else result))
                    if shelved:
                        yield burst
                        burst = []
                yield burst
        finally:
            self._abandon()
        if self._failure:
            raise self._failure

    def stop_feeding(self) -> None:
        """Safe in a signal handler."""
        with self._flow:
            self._feeding = False
            self._flow.notify()
        self._arrivals.put(None)

    def _abandon(self) -> None:
        self.stop_feeding()
        with self._submitting:
            jobs = list(self._jobs.values())
        for job in jobs:
            job.stop()
        if not self._coordinator.in_loop:  # where the garbage collector may have brought us
            wait(jobs)

    def _next_arrivals(self) -> list[_Arrival]:
        if self._unread > self._width:
            time.sleep(_GATHER)  # waking for each result would cost the loop its share of the GIL
        events = [self._arrivals.get()]
        while not self._arrivals.empty():
            events.append(self._arrivals.get())
        arrivals = list(filter(None, events))
        self._count(-len(arrivals))
        return arrivals

    def _count(self, change: int) -> None:
        with self._flow:
            self._unread += change
            if change < 0 and self._unread <= self._window // 2:
                self._flow.notify()

    def _feed(self) -> None:
        try:
            for position, request in enumerate(self._requests):
                with self._flow:
                    while self._feeding and self._unread >= self._window:
                        self._flow.wait()
                with self._submitting:
                    if not self._feeding:
                        return
                    job = self._submit(request)
                    self._jobs[position] = job
                    self._count(1)
                job.add_done_callback(partial(self._arrive, position))
        except BaseException as error:
            self._failure = error
        finally:
            self.stop_feeding()

    def _arrive(self, position: int, job: Future[Result]) -> None:
        del self._jobs[position]
        if error := job.exception():
            self._failure = error
            self._count(-1)
            self.stop_feeding()
            return
        result = job.result()
        # Long output waits in the ledger, however slowly the results are read.
        size = len(result.stdout_bytes) + len(result.stderr_bytes)
        if shelved := size > _HELD_OUTPUT and result.status in RAN:
            result.stdout_bytes = result.stderr_bytes = b""
        self._arrivals.put((position, result, shelved))

    def _reload(self, result: Result) -> Result:
        with closing(History(self._coordinator.state)) as history:
            record = history.get(result.id or 0)
        if record:
            result.stdout_bytes = record.result.stdout_bytes
            result.stderr_bytes = record.result.stderr_bytes
        result.truncated = record.result.truncated if record else True
        return result
