"""What a key stands for."""

import sqlite3
from enum import Enum, auto
from typing import NamedTuple

from reach_sandbox.caller import Caller
from reach_sandbox.ledger import rows
from reach_sandbox.ledger.database import Database
from reach_sandbox.request import Request
from reach_sandbox.result import FAILURES, UNFINISHED, Fate, Result, Status

_HOLDER = "SELECT * FROM jobs WHERE workspace = ? AND key = ? AND holds_key"


class Intent(NamedTuple):
    caller: Caller
    request: Request
    cwd: str


class Taken(Enum):
    """Why a key cannot be had."""

    IN_FLIGHT = auto()
    BY_ANOTHER_REQUEST = auto()
    WITHDRAWN = auto()
    """A submitted job was cancelled."""


def holder(database: Database, intent: Intent) -> sqlite3.Row | None:
    where = (rows.blob(intent.caller.key_space), rows.blob(intent.request.key))
    with database.explained():
        row: sqlite3.Row | None = database.execute(_HOLDER, where).fetchone()
    return row


def look_up(database: Database, intent: Intent) -> Result | Taken | None:
    """What stands in the way of running a request, if anything."""
    _, request, cwd = intent
    if request.key is None or request.ticket or (row := holder(database, intent)) is None:
        return None
    if row["identity"] != request.identity(cwd):
        return Taken.BY_ANOTHER_REQUEST
    result = rows.load_result(row, database.state)
    if result.status in UNFINISHED or result.preview is Fate.APPLYING:
        return Taken.IN_FLIGHT
    cut_off = result.status in (Status.UNKNOWN, Status.CANCELLED)
    if (request.repeatable and cut_off) or (request.retry_failed and result.status in FAILURES):
        return None
    result.replayed = True
    return result


def take_from_holder(database: Database, intent: Intent) -> int | None:
    """Free the key for a request that `look_up` lets run again. Returns the job that held it."""
    request = intent.request
    if not (request.repeatable or request.retry_failed) or not (row := holder(database, intent)):
        return None
    database.execute("UPDATE jobs SET holds_key = 0 WHERE id = ?", (row["id"],))
    return int(row["id"])
