"""Submitted jobs, which outlive the service. Each function runs in its caller's transaction."""

from reach_sandbox.ledger import rows, trail
from reach_sandbox.ledger.database import Database
from reach_sandbox.result import Result, Status

QUEUE = "queue"
"""The owner of a submitted job until the service is about to start it."""


def adopt(database: Database, job: int, owner: str, policy: str) -> bool:
    """False if it was cancelled meanwhile."""
    taking = "UPDATE jobs SET owner = ?, policy = ? WHERE id = ? AND owner = ?"
    if not database.execute(taking, (owner, policy, job, QUEUE)).rowcount:
        return False
    database.execute(
        "UPDATE owners SET after_job = min(after_job, ?) WHERE name = ?", (job - 1, owner)
    )
    return True


def conclude(database: Database, result: Result) -> None:
    """Record the end of a job. A submitted one goes back to the queue if it is free to run."""
    queued = database.execute("SELECT repeatable FROM queue WHERE job = ?", (result.id,)).fetchone()
    cut_off = result.status in (Status.UNKNOWN, Status.CANCELLED)
    if queued and (result.status is Status.SKIPPED or (cut_off and queued["repeatable"])):
        database.execute(
            "UPDATE jobs SET owner = ?, status = ?, attempts = 0 WHERE id = ?",
            (QUEUE, Status.QUEUED, result.id),
        )
        return
    database.execute("DELETE FROM queue WHERE job = ?", (result.id,))
    database.execute(*rows.store_result(result, result.status))
    trail.seal(database, [result.id or 0])


def withdraw(database: Database, job: int, status: Status, reason: str, hint: str = "") -> bool:
    """Take it out of the queue for good. True if that ended it, as no service had begun on it."""
    database.execute("DELETE FROM queue WHERE job = ?", (job,))
    row = database.execute("SELECT * FROM jobs WHERE id = ? AND owner = ?", (job, QUEUE)).fetchone()
    if row:
        result = rows.load_result(row, database.state)
        result.status, result.reason, result.hint = status, reason, hint
        conclude(database, result)
    return row is not None
