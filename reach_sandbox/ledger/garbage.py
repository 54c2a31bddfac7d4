"""Bounds the disk that the state takes, without ever letting a key run twice."""

import json
import re
import shutil
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from reach_sandbox.ledger import trail
from reach_sandbox.ledger.database import RESERVE, Database
from reach_sandbox.ledger.history import History
from reach_sandbox.ledger.pruning import prune
from reach_sandbox.ledger.trail import Event
from reach_sandbox.state import State

_STEP = 2000
"""Jobs in one transaction, so that running coordinators never wait long."""
_RESUMABLE = "outcome IN ('running', 'interrupted', 'unknown', 'rollback_failed')"
# A runbook that can be resumed needs the output of its steps.
_FINISHED = f"""
    owner IS NULL AND status != 'unknown' AND id > ? AND id <= ? AND NOT EXISTS (
        SELECT 1 FROM runs WHERE runs.workspace = jobs.workspace AND runs.key = jobs.batch
        AND {_RESUMABLE})"""
_ROW_SIZE = "length(command) + length(workspace) + length(cwd) + 200" + "".join(
    f" + coalesce(length({column}), 0)" for column in ("decision", "started", "stdout", "stderr")
)
_KEPT_INSTEAD = {
    "truncated": "truncated OR length(stdout) > 0 OR length(stderr) > 0",
    **dict.fromkeys(
        ("decision", "started", "stdout", "stderr", "stdout_file", "stderr_file"), "NULL"
    ),
}
# The state directory may be one that was in use before. What we did not make, we leave.
_OWNER_FOLDER = "[0-9a-f]" * 16
_OUTPUT_FILE = re.compile(r"\d+\.(stdout|stderr)")


class Collected(NamedTuple):
    removed: int
    stripped: int
    """Jobs with a key, of which all but the output and the decision's details remain."""
    size_before: int
    size_after: int


def collect(state: State, older_than: float, max_size: int) -> Collected:
    """Drop the oldest jobs until the rest are young enough and small enough."""
    Path(state.reserve).unlink(missing_ok=True)
    with (
        closing(History(state)) as history,
        FileLock(f"{state.locks}/gc", fallback_to_soft=False),  # pruning counts on being alone
    ):
        collected = _collect(history.database, older_than, max_size - RESERVE)
        history.database.set_room_aside()
    return collected


def _collect(database: Database, older_than: float, max_size: int) -> Collected:
    with database.explained():
        before = _size_on_disk(database)
        # Zeroing what is deleted would take as much disk again, in the write-ahead log.
        database.execute("PRAGMA secure_delete = FAST")
        _remove_stray_files(database)
        cutoff = time.time() - older_than
        removed = stripped = done = 0
        while upto := _next_step(database, done, cutoff, _size_in_use(database) - max_size):
            with database.transaction(durable=True):
                removed += _remove(database, (done, upto))
                stripped += _strip(database, (done, upto))
            _remove_stray_files(database)
            done = upto
        _strip_runs(database, cutoff if _size_in_use(database) <= max_size else time.time())
        prune(database, done, _STEP)
        database.connection.executescript("PRAGMA incremental_vacuum")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return Collected(removed, stripped, before, _size_on_disk(database))


def _remove(database: Database, span: tuple[int, int]) -> int:
    """A record that was tampered with is evidence, and stays as it is."""
    if jobs := trail.intact(database, f"{_FINISHED} AND NOT holds_key", span):
        listed = json.dumps(jobs, separators=(",", ":"))
        database.execute(f"DELETE FROM jobs WHERE {trail.LISTED}", (listed,))
        trail.append(database, [(Event.REMOVED, span[1], listed.encode())])
    return len(jobs)


def _strip(database: Database, span: tuple[int, int]) -> int:
    """By deleting and inserting, since SQLite frees no page when an UPDATE shrinks a row."""
    jobs = trail.intact(database, f"{_FINISHED} AND stdout IS NOT NULL", span)
    columns = [column["name"] for column in database.execute("PRAGMA table_info(jobs)")]
    kept = ", ".join(_KEPT_INSTEAD.get(name, name) for name in columns)
    whole, listed = f"FROM jobs WHERE {trail.LISTED}", (json.dumps(jobs),)
    stubs = database.execute(f"SELECT {kept} {whole}", listed).fetchall()
    database.execute(f"DELETE {whole}", listed)
    insert = f"INSERT INTO jobs VALUES ({', '.join('?' * len(columns))})"
    database.connection.executemany(insert, stubs)
    trail.seal(database, jobs)
    return len(jobs)


def _strip_runs(database: Database, cutoff: float) -> None:
    """The key and the outcome remain. A run that never started has no key to keep."""
    old = f"began < ? AND source IS NOT NULL AND NOT {_RESUMABLE}"
    with database.transaction(durable=True):
        for table in ("run_steps", "run_notes"):
            of_old_runs = f"run IN (SELECT id FROM runs WHERE {old})"
            database.execute(f"DELETE FROM {table} WHERE {of_old_runs}", (cutoff,))
        database.execute(
            f"DELETE FROM runs WHERE {old} AND outcome IN ('refused', 'busy')", (cutoff,)
        )
        database.execute(f"UPDATE runs SET source = NULL WHERE {old}", (cutoff,))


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
        for folder in Path(database.state.live).glob(_OWNER_FOLDER):
            if folder.name not in owners:
                shutil.rmtree(folder, ignore_errors=True)
        wanted = """
            SELECT 1 FROM jobs WHERE id = ?
            AND (owner IS NOT NULL OR status = 'unknown' OR ? IN (stdout_file, stderr_file))"""
        for file in _output_files(database):
            if not database.execute(wanted, (file.stem, file.name)).fetchone():
                file.unlink(missing_ok=True)


def _size_in_use(database: Database) -> int:
    pages, free, page_size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * page_size) + sum(map(_size, _output_files(database)))


def _size_on_disk(database: Database) -> int:
    ledger = Path(database.state.root).glob("ledger.db*")
    return sum(map(_size, [*ledger, *_output_files(database)]))


def _output_files(database: Database) -> list[Path]:
    files = Path(database.state.output).iterdir()
    return [file for file in files if _OUTPUT_FILE.fullmatch(file.name)]


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0
