"""A named batch, as the ledger has it: every job in brief, and none with its output."""

import time
from collections import Counter
from datetime import datetime
from typing import Any, NamedTuple

from reach_sandbox.ledger import rows
from reach_sandbox.ledger.database import Database
from reach_sandbox.result import RAN, UNFINISHED, Status

_OF_BATCH = "FROM jobs INDEXED BY batches WHERE batch = ? AND workspace = ?"


class Brief(NamedTuple):
    id: int
    key: bytes
    holds_key: bool
    status: str
    start: float
    """For a job that never started, when it was asked for."""
    seconds: float

    @property
    def ran(self) -> bool:
        return self.status in RAN or self.status == Status.RUNNING

    @property
    def span(self) -> tuple[float, float]:
        return self.start, time.time() if self.status == "running" else self.start + self.seconds


class Batch:
    def __init__(self, name: str, workspace: str, tries: list[Brief]) -> None:
        self.name, self.workspace, self.tries = name, workspace, tries
        standing = {each.key: each for each in tries}
        standing |= {each.key: each for each in tries if each.holds_key}
        self.jobs = sorted(standing.values(), key=lambda each: (each.start, each.id))
        """For each item, the try that counts."""
        self.counts = dict(Counter(each.status for each in self.jobs).most_common())
        self.started = min(each.start for each in tries)
        self.ended = max(each.span[1] for each in tries)

    @property
    def outcome(self) -> str:
        if UNFINISHED & self.counts.keys():
            return "running"
        if Status.UNKNOWN in self.counts:
            return "unknown"
        if self.counts.keys() == {Status.OK}:
            return "finished"
        return "interrupted" if self.counts.keys() <= {Status.OK, Status.SKIPPED} else "failed"

    def troubled(self) -> list[Brief]:
        """Those that went wrong, with the ones that merely never started last."""
        found = [each for each in self.jobs if each.status != Status.OK]
        return sorted(found, key=lambda each: each.status in (Status.SKIPPED, Status.QUEUED))

    def to_dict(self) -> dict[str, Any]:
        started, ended = (
            datetime.fromtimestamp(moment).astimezone().isoformat(timespec="milliseconds")
            for moment in (self.started, self.ended)
        )
        return {
            "batch": self.name,
            "workspace": self.workspace,
            "outcome": self.outcome,
            "started": started,
            "ended": None if self.outcome == "running" else ended,
            "jobs": len(self.jobs),
            "counts": self.counts,
            "not_ok": [each.id for each in self.troubled()],
        }


def find_batch(database: Database, name: str, workspace: str) -> Batch | None:
    columns = "id, key, holds_key, status, coalesce(began, created), duration_s"
    query = f"SELECT {columns} {_OF_BATCH} ORDER BY id"
    with database.explained():
        found = database.execute(query, (rows.blob(name), rows.blob(workspace)))
        tries = list(map(Brief._make, found))
    return Batch(name, workspace, tries) if tries else None
