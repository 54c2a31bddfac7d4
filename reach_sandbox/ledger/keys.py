"""What a key stands for."""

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


def look_up(database: Database, intent: Intent) -> Result | Taken | None:
    """What stands in the way of running a request, if anything."""
    caller, request, cwd = intent
    if request.key is None:
        return None
    with database.explained():
        where = (rows.blob(caller.key_space), rows.blob(request.key))
        row = database.execute(_HOLDER, where).fetchone()
    if row is None:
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
    caller, request, _ = intent
    if not (request.repeatable or request.retry_failed):
        return None
    where = (rows.blob(caller.key_space), rows.blob(request.key))
    for holder in database.execute(_HOLDER, where).fetchall():
        database.execute("UPDATE jobs SET holds_key = 0 WHERE id = ?", (holder["id"],))
        return int(holder["id"])
    return None
