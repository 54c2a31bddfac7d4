"""Reads runs from the ledger."""

import json
import os
import sqlite3
from contextlib import closing
from itertools import islice

from msgspec import convert, structs

from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.rows import blob
from reach_sandbox.result import UNFINISHED, Status
from reach_sandbox.runbooks.record import Outcome, RunRecord, StepRecord
from reach_sandbox.runbooks.run_lock import is_live
from reach_sandbox.state import State


def find_run(state: State, workspace: str, key: str) -> RunRecord | None:
    with closing(Database(state)) as database, database.explained():
        row = run_row(database, workspace, key)
        return _as_it_stands(database, row) if row else None


def latest_runs(
    state: State,
    name: str | None = None,
    workspace: str | None = None,
    limit: int | None = 20,
    outcome: Outcome | None = None,
) -> list[RunRecord]:
    """The newest first."""
    stored = Outcome.RUNNING if outcome == Outcome.INTERRUPTED else outcome
    filters = {"name = ?": name, "workspace = ?": blob(workspace), "outcome = ?": stored}
    given = {condition: value for condition, value in filters.items() if value is not None}
    query = f"SELECT * FROM runs WHERE {' AND '.join(given) or 1} ORDER BY id DESC"
    with closing(Database(state)) as database, database.explained():
        runs = (_as_it_stands(database, row) for row in database.execute(query, [*given.values()]))
        return list(islice((run for run in runs if outcome in (None, run.outcome)), limit))


def run_row(database: Database, workspace: str, key: str) -> sqlite3.Row | None:
    query = "SELECT * FROM runs WHERE workspace = ? AND key = ?"
    row: sqlite3.Row | None = database.execute(query, (blob(workspace), blob(key))).fetchone()
    return row


def load_run(database: Database, row: sqlite3.Row) -> RunRecord:
    steps = database.execute("SELECT record FROM run_steps WHERE run = ? ORDER BY id", (row["id"],))
    return RunRecord(
        key=os.fsdecode(row["key"]),
        name=row["name"],
        workspace=os.fsdecode(row["workspace"]),
        params=json.loads(row["params"]),
        outcome=Outcome(row["outcome"]),
        reason=json.loads(row["reason"]),
        hint=json.loads(row["hint"]),
        began=row["began"],
        ended=row["ended"],
        steps=[convert(json.loads(record), StepRecord) for (record,) in steps],
    )


def _as_it_stands(database: Database, row: sqlite3.Row) -> RunRecord:
    """A run that nobody holds is not running, whatever it last wrote."""
    run = load_run(database, row)
    if run.outcome is not Outcome.RUNNING or is_live(database.state, run.workspace, run.key):
        return run
    with closing(Database(database.state)) as afresh:  # it may have ended since it was read
        run = load_run(afresh, run_row(afresh, run.workspace, run.key) or row)
    if run.outcome is Outcome.RUNNING:
        run.outcome, run.reason = Outcome.INTERRUPTED, run.reason or "reach was killed"
        run.steps = list(map(_cut_off, run.steps))
    return run


def _cut_off(step: StepRecord) -> StepRecord:
    if step.state not in UNFINISHED:
        return step
    state = Status.UNKNOWN if step.state is Status.RUNNING else Status.SKIPPED
    return structs.replace(step, state=state, reason="the run was interrupted")
