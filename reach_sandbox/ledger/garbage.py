"""Bounds the disk that the state takes, without ever letting a key run twice."""

import shutil
import time
from pathlib import Path
from typing import NamedTuple

from reach_sandbox.ledger.database import Database

_STEP = 2000
"""Jobs in one transaction, so that running coordinators never wait long."""
_FINISHED = "owner IS NULL AND status != 'unknown' AND id > ? AND id <= ?"
_ROW_SIZE = "length(command) + length(workspace) + length(cwd) + 200" + "".join(
    f" + coalesce(length({column}), 0)" for column in ("decision", "stdout", "stderr")
)
_STRIP = f"""
    UPDATE jobs SET
        truncated = truncated OR length(stdout) > 0 OR length(stderr) > 0,
        decision = NULL, stdout = NULL, stderr = NULL, stdout_file = NULL, stderr_file = NULL
    WHERE {_FINISHED} AND stdout IS NOT NULL"""


class Collected(NamedTuple):
    removed: int
    stripped: int
    """Jobs with a key, of which all but the output and the decision's details remain."""
    size_before: int
    size_after: int


def collect(database: Database, older_than: float, max_size: int) -> Collected:
    """Drop the oldest jobs until the rest are young enough and small enough."""
    with database.explained():
        before = _size_on_disk(database)
        _remove_stray_files(database)
        cutoff = time.time() - older_than
        removed = stripped = done = 0
        while upto := _next_step(database, done, cutoff, _size_in_use(database) - max_size):
            with database.transaction(durable=True):
                span = (done, upto)
                query = f"DELETE FROM jobs WHERE {_FINISHED} AND NOT holds_key"
                removed += database.execute(query, span).rowcount
                stripped += database.execute(_STRIP, span).rowcount
            _remove_stray_files(database)
            done = upto
        database.connection.executescript("PRAGMA incremental_vacuum")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return Collected(removed, stripped, before, _size_on_disk(database))


def _next_step(database: Database, after: int, cutoff: float, excess: int) -> int | None:
    """The last job of the next stretch that has to go."""
    query = f"""
        SELECT id, created, {_ROW_SIZE}, stdout_file, stderr_file FROM jobs
        WHERE id > ? ORDER BY id LIMIT {_STEP}"""
    last = None
    for job, created, size, *files in database.execute(query, (after,)).fetchall():
        if created >= cutoff and excess <= 0:
            break
        last = job
        excess -= size + sum(_size(Path(database.state.output, name)) for name in files if name)
    return last


def _remove_stray_files(database: Database) -> None:
    with database.transaction(durable=False):  # no coordinator comes or goes meanwhile
        owners = {name for (name,) in database.execute("SELECT name FROM owners")}
        for folder in Path(database.state.live).iterdir():
            if folder.name not in owners:
                shutil.rmtree(folder, ignore_errors=True)
        wanted = """
            SELECT 1 FROM jobs WHERE id = ?
            AND (owner IS NOT NULL OR status = 'unknown' OR ? IN (stdout_file, stderr_file))"""
        for file in Path(database.state.output).iterdir():
            if not database.execute(wanted, (file.stem, file.name)).fetchone():
                file.unlink(missing_ok=True)


def _size_in_use(database: Database) -> int:
    pages, free, page_size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * page_size) + sum(map(_size, Path(database.state.output).iterdir()))


def _size_on_disk(database: Database) -> int:
    state = database.state
    return sum(map(_size, [*Path(state.root).glob("ledger.db*"), *Path(state.output).iterdir()]))


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0
