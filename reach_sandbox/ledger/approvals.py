"""Questions that wait for an answer from another terminal."""

import os
import time
from typing import NamedTuple

from reach_sandbox.errors import ReachError
from reach_sandbox.ledger import queue
from reach_sandbox.ledger.database import Database
from reach_sandbox.result import Status

_OPEN = "SELECT name, created, expires, job, question FROM approvals WHERE answer IS NULL"


class Parked(NamedTuple):
    name: str
    created: float
    expires: float
    job: int | None
    """The submitted job that it holds back. Else a running `reach` waits for it."""
    question: str


def park(
    database: Database,
    question: str,
    expires: float,
    owner: str | None = None,
    job: int | None = None,
) -> str:
    """In its caller's transaction. The name is random, so a late yes meets no other question."""
    name = f"a{os.urandom(4).hex()}"
    values = (name, time.time(), expires, owner, job, question)
    database.execute("INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?, NULL)", values)
    return name


def pending(database: Database) -> list[Parked]:
    with database.explained():
        found = database.execute(f"{_OPEN} AND expires > ? ORDER BY created", (time.time(),))
        return list(map(Parked._make, found))


def find(database: Database, name: str) -> Parked:
    """By its own name, or by the id of its job."""
    for parked in pending(database):
        if name in (parked.name, str(parked.job or "")):
            return parked
    raise ReachError(
        f"nothing named {name!r} waits for an approval",
        "it may have been answered, or have expired: see `reach approvals`",
    )


def answer(database: Database, name: str, yes: bool) -> None:
    with database.transaction(durable=True):
        parked = find(database, name)
        if parked.job is None:
            database.execute("UPDATE approvals SET answer = ? WHERE name = ?", (yes, parked.name))
        elif yes:
            database.execute("DELETE FROM approvals WHERE name = ?", (parked.name,))
        else:
            queue.withdraw(database, parked.job, Status.NEEDS_APPROVAL, "it was rejected")


def is_answered(database: Database, name: str) -> bool:
    with database.explained():
        return database.execute(f"{_OPEN} AND name = ?", (name,)).fetchone() is None


def take(database: Database, name: str) -> bool:
    """Whether the answer is yes. Nobody can give or use it afterwards."""
    with database.transaction(durable=False):
        row = database.execute("SELECT answer FROM approvals WHERE name = ?", (name,)).fetchone()
        database.execute("DELETE FROM approvals WHERE name = ?", (name,))
    return bool(row and row["answer"])


def expire(database: Database) -> float | None:
    """End the submitted jobs whose question has expired. Returns when the next one does."""
    of_jobs = "SELECT job, expires FROM approvals WHERE job IS NOT NULL ORDER BY expires LIMIT 1"
    with database.explained():
        while (row := database.execute(of_jobs).fetchone()) and row["expires"] <= time.time():
            with database.transaction(durable=False):
                reason = "nobody approved it in time"
                queue.withdraw(database, row["job"], Status.NEEDS_APPROVAL, reason)
                database.execute("DELETE FROM approvals WHERE job = ?", (row["job"],))
    return row["expires"] if row else None
