"""The duty that moves submitted jobs from the ledger's queue to the coordinator."""

import sqlite3
import time
from collections import deque
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial

from msgspec import structs

from reach_sandbox.caller import Caller
from reach_sandbox.errors import ReachError
from reach_sandbox.job import Job
from reach_sandbox.ledger import approvals, queue
from reach_sandbox.ledger.database import Database, LedgerError
from reach_sandbox.ledger.owners import recover
from reach_sandbox.options import spool
from reach_sandbox.pool.lane import Lane
from reach_sandbox.result import Result, Status
from reach_sandbox.service.loop import Service
from reach_sandbox.service.submission import Origin, Submission, Vault

WINDOW = 1024
_WEIGHT_OF_INPUT = 8
"""Each keeps a file open while it waits."""
_MOST_KEPT = 32
"""Results in memory, until the next turn drops them."""
_LOOK_AGAIN = 0.2
"""A turn for each job that ends would read the queue and a policy for each."""
_UNGATED = """
    SELECT job, owner FROM queue JOIN jobs ON id = job
    WHERE job NOT IN (SELECT job FROM approvals WHERE job IS NOT NULL)
    ORDER BY priority DESC, job LIMIT ?"""


class Backlog:
    def __init__(self, service: Service, workers: int | None = None) -> None:
        self._service, self.coordinator = service, service.coordinator
        self._database = Database(service.state)
        self._lane: Lane[Job] = Lane(workers)
        self._taken: dict[int, tuple[Job, Origin]] = {}
        self._ended: deque[int] = deque()
        self._load = 0
        self.vault: Vault = {}

    def tend(self) -> float | None:
        while self._ended:
            self._load -= _weight(self._taken.pop(self._ended.popleft())[0])
        expiry = approvals.expire(self._database)
        self._forget_secrets()
        if self._load >= WINDOW:
            return _LOOK_AGAIN
        with self._database.explained():
            found = self._database.execute(_UNGATED, (2 * WINDOW,)).fetchall()
        self._take([row["job"] for row in found if row["owner"] == queue.QUEUE])
        if any(row["owner"] not in (queue.QUEUE, self.coordinator.name) for row in found):
            recover(self._database)  # a service was killed, and its workers are about to follow
            return _LOOK_AGAIN
        if self._load >= WINDOW or len(found) == 2 * WINDOW:
            return _LOOK_AGAIN
        return expiry and expiry - time.time()

    def reload(self) -> None:
        callers: dict[Origin, Caller | None] = {}
        for job, origin in self._taken.values():
            if origin not in callers:
                try:
                    callers[origin] = origin.caller(
                        self._service.state, self._service.caller.environ
                    )
                except ReachError as error:
                    callers[origin] = None
                    self._service.log(f"the old one stays in force: {error.message}", error.hint)
            if caller := callers[origin]:
                self.coordinator.reassign(job, caller)

    def close(self) -> None:
        self.coordinator.stop(lane=self._lane)
        self._database.close()

    def _take(self, numbers: list[int]) -> None:
        callers: dict[Origin, Caller] = {}
        waiting = deque(number for number in numbers if number not in self._taken)
        while waiting and self._load < WINDOW:
            try:
                self._start(waiting[0], callers)
            except LedgerError:
                raise
            except ReachError as error:
                with self._database.transaction(durable=False):
                    queue.withdraw(
                        self._database, waiting[0], Status.ERROR, error.message, error.hint
                    )
            waiting.popleft()

    def _start(self, number: int, callers: dict[Origin, Caller]) -> None:
        with self._database.explained():
            row = self._database.execute("SELECT * FROM queue WHERE job = ?", (number,)).fetchone()
        if row is None:
            return
        submission, data = self._open(row)
        origin, request = submission.origin, submission.request
        if origin not in callers:
            callers[origin] = origin.caller(self._service.state, self._service.caller.environ)
        held = ExitStack()
        if data:
            file, spooled = spool([data], self._service.state)
            held.enter_context(file)
            request = structs.replace(request, input=spooled)
        job = self.coordinator.submit(callers[origin], request, screen=False, lane=self._lane)
        self._taken[number] = job, origin
        self._load += _weight(job)
        job.add_done_callback(partial(self._note_end, number, held))

    def _open(self, row: sqlite3.Row) -> tuple[Submission, bytes | None]:
        stored, data = self.vault.get(row["job"], (row["submission"], row["input"]))
        if stored is None:
            raise ReachError(
                "its secret was in the memory of a service that has ended", "submit it again"
            )
        try:
            return Submission.decode(stored), data
        except ValueError as error:
            raise ReachError(f"its record is damaged: {error}", "submit it again") from None

    def _note_end(self, number: int, held: ExitStack, _: Future[Result]) -> None:
        held.close()
        self._ended.append(number)
        if len(self._ended) >= _MOST_KEPT or number in self.vault:
            self._service.wake()

    def _forget_secrets(self) -> None:
        if self.vault:
            with self._database.transaction(durable=False):  # no submission is half made meanwhile
                queued = {job for (job,) in self._database.execute("SELECT job FROM queue")}
                for number in self.vault.keys() - queued:
                    del self.vault[number]


def _weight(job: Job) -> int:
    return _WEIGHT_OF_INPUT if job.request.input else 1
