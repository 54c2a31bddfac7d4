"""Which coordinators are alive, and what becomes of the jobs of a dead one."""

import os
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from filelock import lock_descriptor

from reach_sandbox import outcomes
from reach_sandbox.ledger import queue, rows, trail
from reach_sandbox.ledger.database import Database
from reach_sandbox.result import Result, Status
from reach_worker.messages import Outcome
from reach_worker.notes import Attempt, read_note


class Owner:
    """A coordinator's entry. Its workers share its life lock, so that is free only when they are
    dead, and their jobs with them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.name = os.urandom(8).hex()
        self.folder = f"{database.state.live}/{self.name}"
        with database.transaction(durable=False):
            os.mkdir(self.folder, 0o700)
            self.life = os.open(f"{self.folder}/life", os.O_RDWR | os.O_CREAT, 0o600)
            lock_descriptor(self.life)
            database.execute(
                "INSERT INTO owners SELECT ?, ?, coalesce(max(id), 0) FROM jobs",
                (self.name, _boot()),
            )

    def resign(self) -> None:
        """Only once every job is recorded."""
        with self._database.transaction(durable=True):
            self._database.execute("DELETE FROM owners WHERE name = ?", (self.name,))
        shutil.rmtree(self.folder, ignore_errors=True)


def recover(database: Database) -> None:
    """Settle the jobs of every coordinator that has died."""
    with database.explained():
        owners = database.execute("SELECT * FROM owners").fetchall()
        dead = [owner for owner in owners if not _is_alive(database, owner["name"])]
    for owner in dead:
        folder = Path(database.state.live, owner["name"])
        with database.transaction(durable=True):
            if database.execute("DELETE FROM owners WHERE name = ?", (owner["name"],)).rowcount:
                _settle(database, owner, folder)
        shutil.rmtree(folder, ignore_errors=True)


def _is_alive(database: Database, name: str) -> bool:
    with suppress(FileNotFoundError), open(f"{database.state.live}/{name}/life", "r+b") as life:
        return not lock_descriptor(life.fileno(), blocking=False)
    return False


def _settle(database: Database, owner: sqlite3.Row, folder: Path) -> None:
    notes_hold = owner["boot"] == _boot() and (folder / "life").exists()
    begun: dict[Attempt, Outcome | None] = {}
    for note in map(read_note, map(str, folder.glob("*.note"))):
        begun |= note or {}
        notes_hold &= note is not None
    unfinished = database.execute(
        # A sealed job was finished. To settle it again would seal whatever was done to it since.
        f"SELECT * FROM jobs WHERE id > ? AND owner = ? AND ({trail.LATEST_SEAL}) IS NULL",
        (owner["after_job"], owner["name"]),
    )
    for row in unfinished.fetchall():
        result = rows.load_result(row, database.state)
        attempt = (row["id"], result.attempts + 1)
        if not notes_hold:
            outcomes.mark_unknown(result, "the machine went down")
        elif attempt in begun:
            _conclude(result, begun[attempt])
        elif result.attempts:  # it was waiting for its retry
            result.status = Status.TIMEOUT if result.limit else Status.FAILED
        else:
            result.status, result.reason = Status.SKIPPED, "reach was killed before it started"
        if result.preview and result.status is Status.UNKNOWN:
            result.status, result.hint = Status.CANCELLED, ""
            result.reason = "the preview was cut off, and changed nothing"
        queue.conclude(database, result)


def _conclude(result: Result, outcome: Outcome | None) -> None:
    if outcome:
        outcomes.fill(result, outcome)
    else:
        outcomes.mark_unknown(result, "reach was killed while it ran")


def _boot() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
