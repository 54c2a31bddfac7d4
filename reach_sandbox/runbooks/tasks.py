"""Generators that take turns on one thread, so that a step costs no thread of its own."""

import heapq
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from itertools import count
from queue import Empty, SimpleQueue
from typing import Any

type Task[T] = Generator[Future[Any] | float, None, T]
"""It yields a future to wait for, or seconds to sleep."""

_LONGEST_WAIT = 3600


class Tasks:
    def __init__(self) -> None:
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._sleeping: list[tuple[float, int, Callable[[], None]]] = []
        self._tiebreak = count()
        self._unfinished = 0

    def post(self, errand: Callable[[], None]) -> None:
        """From any thread, or a signal handler."""
        self._inbox.put(errand)

    def spawn(self, task: Task[None]) -> Future[None]:
        ended: Future[None] = Future()
        self._unfinished += 1
        self.post(partial(self._advance, task, ended))
        return ended

    def wake_sleepers(self) -> None:
        while self._sleeping:
            self.post(self._sleeping.pop()[2])

    def run(self, before_waiting: Callable[[], None]) -> None:
        """Until every task has ended."""
        while self._unfinished:
            if self._sleeping and self._sleeping[0][0] <= time.monotonic():
                self.post(heapq.heappop(self._sleeping)[2])
            if self._inbox.empty():
                before_waiting()
            pause = self._sleeping[0][0] - time.monotonic() if self._sleeping else _LONGEST_WAIT
            try:
                errand = self._inbox.get(timeout=min(max(pause, 0), _LONGEST_WAIT))
            except Empty:
                continue
            errand()

    def _advance(self, task: Task[None], ended: Future[None]) -> None:
        try:
            awaited = next(task)
        except StopIteration:
            self._unfinished -= 1
            return ended.set_result(None)
        go_on: Callable[[], None] = partial(self._advance, task, ended)
        if isinstance(awaited, Future):
            awaited.add_done_callback(lambda _: self.post(go_on))
        else:
            alarm = (time.monotonic() + awaited, next(self._tiebreak), go_on)
            heapq.heappush(self._sleeping, alarm)
        return None


def in_thread[T](function: Callable[[], T], given_up: Callable[[], bool]) -> Task[T | None]:
    """For what blocks on a person or a reading. None if we gave up first."""
    answer: Future[T] = Future()

    def work() -> None:
        try:
            answer.set_result(function())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=work, name="reach-wait", daemon=True).start()
    while not (answer.done() or given_up()):
        yield 0.02
    if given_up():
        with suppress(Exception):  # a prompt that has seen the same signal tidies up first
            answer.result(0.3)
        return None
    return answer.result()
