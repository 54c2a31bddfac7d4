"""What has not finished, and what it waits for; and how to end it or wait for it."""

import os
import time
from collections.abc import Iterator

from reach_sandbox import parking
from reach_sandbox.control import Query, Unfinished, ask_all
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger import approvals, queue, rows
from reach_sandbox.ledger.history import History
from reach_sandbox.ledger.owners import recover
from reach_sandbox.result import UNFINISHED, Result, Status
from reach_sandbox.service.submission import wake_service

_FIRST_LOOK, _LONGEST_LOOK = 0.002, 0.2


def unfinished(history: History) -> list[Unfinished]:
    """Of every coordinator, and of the queue."""
    jobs = list(ask_all(history.database.state, Query()))
    seen = {job.id for job in jobs}
    jobs += (job for job in _not_yet_admitted(history) if job.id is None or job.id not in seen)
    return sorted(jobs, key=lambda job: (job.status is not Status.RUNNING, job.since))


def _not_yet_admitted(history: History) -> Iterator[Unfinished]:
    database = history.database
    parked = approvals.pending(database)
    gates = {each.job: f"approval {each.name}" for each in parked}
    otherwise = (
        "its turn in the queue" if wake_service(database.state) else "`reach serve` to start"
    )
    with database.explained():
        queued = database.execute("SELECT jobs.* FROM queue JOIN jobs ON id = job").fetchall()
    for row in queued:
        result, where = rows.load_result(row, database.state), os.fsdecode(row["workspace"])
        obstacle = gates.get(result.id, otherwise)
        yield Unfinished(
            result.id, result.key, result.command, Status.QUEUED, obstacle, where, row["created"]
        )
    for each in parked:
        if each.job is None:
            question, obstacle = parking.decode(each.question), f"approval {each.name}"
            for command in question.commands:
                yield Unfinished(
                    None, None, command, Status.QUEUED, obstacle, question.cwd, each.created
                )


def cancel(history: History, job: int) -> None:
    """A job that runs gets SIGTERM, and SIGKILL after its grace. This does not wait for that."""
    database = history.database
    with database.transaction(durable=True):
        queue.withdraw(database, job, Status.SKIPPED, "cancelled before it started")
    list(ask_all(database.state, Query(job, cancel=True)))


def await_result(history: History, job: int, deadline: float | None = None) -> Result:
    """At the deadline, on the monotonic clock, the result is unfinished."""
    pause = _FIRST_LOOK
    while record := history.get(job):
        if record.result.status not in UNFINISHED or (deadline and time.monotonic() >= deadline):
            return record.result
        time.sleep(pause)
        pause = min(1.3 * pause, _LONGEST_LOOK)
        if pause == _LONGEST_LOOK:
            recover(history.database)
            approvals.expire(history.database)
    raise ReachError(f"job {job} has been removed by `reach gc`")
