"""Reading the ledger, and settling what it could not know."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import to_builtins

from reach_sandbox.errors import ReachError
from reach_sandbox.ledger import rows, trail
from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.owners import recover
from reach_sandbox.policy.model import Grant, Risk, Verdict
from reach_sandbox.result import Result, Status
from reach_sandbox.state import State

_LARGEST_ID = (1 << 63) - 1


class Record(NamedTuple):
    result: Result
    created: datetime
    began: datetime | None
    """When its last attempt started."""
    subject: str
    workspace: str
    cwd: str
    batch: str | None
    policy: str
    approved_by: str | None
    decision: dict[str, Any] | None
    needs: Grant
    env: tuple[str, ...]
    """The names of the variables that were passed."""

    def to_dict(self) -> dict[str, Any]:
        context = self._asdict() | {"created": self.created.isoformat(timespec="milliseconds")}
        context["began"] = self.began and self.began.isoformat(timespec="milliseconds")
        context["needs"] = to_builtins(self.needs)
        del context["result"]
        return self.result.to_dict() | context


class Filter(NamedTuple):
    """What is left empty lets every job pass."""

    statuses: Sequence[Status] = ()
    verdicts: Sequence[Verdict] = ()
    risks: Sequence[Risk] = ()
    batch: str | None = None
    since: float | None = None
    until: float | None = None
    subject: str | None = None
    approved: bool = False
    workspace: str | None = None
    policy: str | None = None
    """The beginning of its digest."""
    text: str | None = None
    """In the command, whose words count as joined by spaces."""

    def as_sql(self) -> tuple[str, list[object]]:
        one_of = "IN (SELECT value FROM json_each(?))"
        conditions = {
            f"status {one_of}": json.dumps(self.statuses) if self.statuses else None,
            f"verdict {one_of}": json.dumps(self.verdicts) if self.verdicts else None,
            f"risk {one_of}": json.dumps(self.risks) if self.risks else None,
            "batch = ?": rows.blob(self.batch),
            "created >= ?": self.since,
            "created < ?": self.until,
            "CAST(subject AS BLOB) = ?": rows.blob(self.subject),
            "(approved_by IS NOT NULL) = ?": self.approved or None,
            "workspace = ?": rows.blob(self.workspace),
            "instr(CAST(policy AS BLOB), ?) = 1": rows.blob(self.policy),
            """instr(replace(command, '", "', ' '), ?)""": self.text
            and json.dumps(self.text)[1:-1],
        }
        given = {condition: value for condition, value in conditions.items() if value is not None}
        return " AND ".join(given) or "1", list(given.values())


_ALL = Filter()
_KEYED = "SELECT * FROM jobs WHERE workspace = ? AND key = ?"


class History:
    def __init__(self, state: State) -> None:
        self.database = Database(state)
        recover(self.database)

    def close(self) -> None:
        self.database.close()

    def latest(self, count: int | None, only: Filter = _ALL) -> Iterator[Record]:
        """The last `count` jobs that match, oldest first."""
        condition, values = only.as_sql()
        newest = f"SELECT id FROM jobs WHERE {condition} ORDER BY id DESC LIMIT ?"
        query = f"SELECT * FROM jobs WHERE id IN ({newest}) ORDER BY id"
        with self.database.explained():
            found = self.database.execute(query, (*values, -1 if count is None else count))
            yield from map(self._record, found)

    def get(self, job: int) -> Record | None:
        return self._one("SELECT * FROM jobs WHERE id = ?", job)

    def named(self, name: str, workspace: str) -> Record | None:
        """The job with this id, or the one that holds this key. Both are indexed."""
        holder = self._one(f"{_KEYED} AND holds_key", rows.blob(workspace), rows.blob(name))
        is_id = name.isascii() and name.isdecimal() and len(name) < len(str(_LARGEST_ID))
        numbered = self.get(int(name)) if is_id else None
        if holder and numbered and holder.result.id != numbered.result.id:
            raise ReachError(
                f"{name} is both a job's id and the key of job {holder.result.id}",
                f"write 0{name} for the id, or {holder.result.id} for the key",
            )
        return holder or numbered

    def last_to_ask(self, key: str, workspace: str) -> Record | None:
        return self._one(f"{_KEYED} ORDER BY id DESC", rows.blob(workspace), rows.blob(key))

    def find(self, name: str, workspace: str) -> Record:
        """By id, or by key: the job that holds it, or else the last one that asked for it."""
        if record := self.named(name, workspace) or self.last_to_ask(name, workspace):
            return record
        raise ReachError(
            f"no job has the id or key {name!r}",
            f"a key belongs to its workspace, here {workspace}; `reach log` lists the jobs",
        )

    def resolve(self, job: int, status: Status, by: str) -> Result:
        """Say what became of an `unknown` job. As `skipped`, it frees its key."""
        with self.database.transaction(durable=True), trail.amending(self.database, job):
            record = self.get(job)
            if record is None or record.result.status is not Status.UNKNOWN:
                now = record.result.status if record else "gone"
                raise ReachError(f"job {job} is {now}, and only an unknown job can be resolved")
            result = record.result
            result.status = status
            result.exit_code = {Status.OK: 0, Status.FAILED: 1}.get(status)
            result.reason, result.hint = f"was unknown, resolved by {by}", ""
            self.database.execute(*rows.store_result(result, status))
        return result

    def _one(self, query: str, *values: object) -> Record | None:
        with self.database.explained():
            row = self.database.execute(f"{query} LIMIT 1", values).fetchone()
        return self._record(row) if row else None

    def _record(self, row: sqlite3.Row) -> Record:
        needs, env = rows.load_asked(row["asked"])
        return Record(
            result=rows.load_result(row, self.database.state),
            created=datetime.fromtimestamp(row["created"]).astimezone(),
            began=row["began"] and datetime.fromtimestamp(row["began"]).astimezone(),
            subject=row["subject"],
            workspace=os.fsdecode(row["workspace"]),
            cwd=os.fsdecode(row["cwd"]),
            batch=rows.text(row["batch"]),
            policy=row["policy"],
            approved_by=row["approved_by"],
            decision=row["decision"] and json.loads(row["decision"]),
            needs=needs,
            env=env,
        )
