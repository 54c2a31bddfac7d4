"""What a key stands for, and what is left of a run that has one already."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing

from msgspec import convert

from reach_sandbox.concealing import conceal
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger.database import Database
from reach_sandbox.runbooks.calls import Call
from reach_sandbox.runbooks.host import Host
from reach_sandbox.runbooks.journal import Journal, Source
from reach_sandbox.runbooks.load import load_runbook, read_runbook
from reach_sandbox.runbooks.model import Runbook
from reach_sandbox.runbooks.planning import Plan, Planned
from reach_sandbox.runbooks.record import NEVER_STARTED, Phase, RunRecord
from reach_sandbox.runbooks.store import run_row


def identity(runbook: Runbook, params: Mapping[str, object]) -> str:
    described = json.dumps([runbook.name, runbook.text, params], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()


def source(runbook: Runbook, params: Mapping[str, object], plan: Plan, directory: str) -> Source:
    withheld = (name for name, value in params.items() if conceal(value, plan.secrets) != value)
    text = runbook.text if conceal(runbook.text, plan.secrets) == runbook.text else None
    return Source(os.path.abspath(runbook.path), text, directory, tuple(withheld))


def source_of(row: sqlite3.Row) -> Source:
    if row["source"] is None:
        raise ReachError(f"this run ended as {row['outcome']}, and `reach gc` has removed the rest")
    return convert(json.loads(row["source"]), Source)


def earlier_run(database: Database, run: RunRecord, wanted: str) -> sqlite3.Row | None:
    """The one that has used up this key."""
    with database.explained():
        row = run_row(database, run.workspace, run.key)
        if row is None or row["outcome"] in NEVER_STARTED:
            return None
    if row["identity"] != wanted:
        raise ReachError(
            f"the key {run.key} was used for another runbook, or with other parameters",
            "choose another key, or go on with that run as it was: reach book resume KEY",
        )
    return row


def recall(host: Host, key: str, given: Mapping[str, object]) -> tuple[Runbook, dict[str, object]]:
    workspace = host.caller.key_space
    with closing(Database(host.coordinator.state)) as database, database.explained():
        row = run_row(database, workspace, key)
    if row is None:
        hint = f"a key belongs to its workspace, here {workspace}; see: reach book list"
        raise ReachError(f"no run has the key {key!r}", hint)
    stored = source_of(row)
    if missing := [name for name in stored.withheld if name not in given]:
        hint = "give " + " ".join(f"{name}=VALUE" for name in missing)
        raise ReachError(f"{', '.join(missing)} held a secret, and was not stored", hint)
    path, text = stored.path, stored.text
    runbook = load_runbook(path) if text is None else read_runbook(text, path)
    return runbook, {**json.loads(row["params"]), **given}


def still_to_come(plan: Plan, journal: Journal) -> Iterator[Planned]:
    """What is done needs no approval, and neither does what a rollback has ruled out."""
    goes_back = "failure" in journal.notes
    begun = {step.id for step in journal.steps.values()}
    for slot, entry in plan.entries.items():
        call = entry.call
        if (result := journal.earlier_result(slot.removesuffix(".done_if"))) and result.ok:
            continue
        is_own = call.action is call.step.action
        if (
            goes_back
            and call.phase is not Phase.ON_FAILURE
            and (is_own or call.step.id not in begun)
        ):
            continue
        yield entry


def awaits_a_person(call: Call, journal: Journal) -> bool:
    return bool(call.step.approve) and f"approved:{call.step.id}" not in journal.notes
