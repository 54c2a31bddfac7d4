"""A run's side of the ledger.

Nothing here syncs but the ending. What is flushed before a job is submitted reaches the disk with
that job's intent, since both go to the same log.
"""

import json
import time
from collections.abc import Callable
from typing import Any

from msgspec import Struct, structs, to_builtins

from reach_sandbox.concealing import conceal
from reach_sandbox.ledger.history import History
from reach_sandbox.ledger.rows import Statement, blob
from reach_sandbox.result import Result
from reach_sandbox.runbooks.record import Outcome, RunRecord, StepRecord

Observer = Callable[[StepRecord], None]

_BEGIN = """
    INSERT INTO runs (workspace, key, name, identity, source, params, outcome, reason, hint, began)
    VALUES (?, ?, ?, ?, ?, ?, 'running', '""', '""', ?)"""
_STEP = """
    INSERT INTO run_steps (run, slot, record) VALUES (?, ?, ?)
    ON CONFLICT (run, slot) DO UPDATE SET record = excluded.record"""
_NOTE = "INSERT OR REPLACE INTO run_notes VALUES (?, ?, ?)"
_OUTCOME = "UPDATE runs SET outcome = ?, reason = ?, hint = ?, ended = ? WHERE id = ?"


class Source(Struct, frozen=True):
    """What resuming needs, less whatever held a secret."""

    path: str
    text: str | None
    directory: str
    withheld: tuple[str, ...]
    """Parameters."""


class Journal:
    def __init__(self, history: History, run: RunRecord, observe: Observer | None) -> None:
        self.history, self.run, self._observe = history, run, observe
        self._database = history.database
        self.steps = {step.slot: step for step in run.steps}
        self.notes: dict[str, Any] = {}
        self.secrets: tuple[str, ...] = ()
        self._id = 0
        self._is_resumed = False
        self._changed: dict[str, StepRecord] = {}
        self._pending: list[Statement] = []

    def begin(self, identity: str, source: Source) -> None:
        """In place of a run under this key that never started, if there is one."""
        run = self.run
        place = (blob(run.workspace), blob(run.key))
        stored = (json.dumps(to_builtins(source)), json.dumps(run.params), run.began)
        with self._database.transaction(durable=False):
            self._database.execute("DELETE FROM runs WHERE workspace = ? AND key = ?", place)
            inserted = self._database.execute(_BEGIN, (*place, run.name, identity, *stored))
        self._id = inserted.lastrowid or 0

    def reopen(self, number: int) -> None:
        self._id, self._is_resumed = number, True
        with self._database.explained():
            found = self._database.execute("SELECT * FROM run_notes WHERE run = ?", (number,))
            self.notes = {row["name"]: json.loads(row["value"]) for row in found}

    def job_key(self, slot: str) -> str:
        return f"{self.run.key}:{slot}"

    def earlier_result(self, slot: str) -> Result | None:
        """Of the job that an earlier process ran for this slot."""
        if not (self._is_resumed and slot in self.steps):
            return None
        found = self.history.named(self.job_key(slot), self.run.workspace)
        return found.result if found and found.batch == self.run.key else None

    def note[T](self, name: str, value: T) -> T:
        self.notes[name] = value
        self._pending.append((_NOTE, (self._id, name, json.dumps(value))))
        return value

    def remember[T](self, name: str, decide: Callable[[], T]) -> T:
        if name in self.notes:
            return self.notes[name]  # type: ignore[no-any-return]
        value = decide()
        return self.note(name, value) if conceal(value, self.secrets) == value else value

    def show(self, step: StepRecord) -> None:
        if self.secrets:
            texts = conceal((step.command, step.reason, step.item), self.secrets)
            step = structs.replace(step, command=texts[0], reason=texts[1], item=texts[2])
        if self.steps.get(step.slot) != step:
            self.steps[step.slot] = self._changed[step.slot] = step
        if self._observe:
            self._observe(step)

    def flush(self, durable: bool = False) -> None:
        if self._changed or self._pending:
            with self._database.transaction(durable):
                for slot, step in self._changed.items():
                    self._database.execute(_STEP, (self._id, slot, json.dumps(to_builtins(step))))
                for statement in self._pending:
                    self._database.execute(*statement)
            self._changed, self._pending = {}, []

    def set_outcome(self, outcome: Outcome, reason: str = "", hint: str = "") -> RunRecord:
        run, has_ended = self.run, outcome is not Outcome.RUNNING
        run.outcome, run.ended = outcome, time.time() if has_ended else None
        run.reason, run.hint = conceal((reason, hint), self.secrets)
        run.steps = list(self.steps.values())
        values = (outcome, json.dumps(run.reason), json.dumps(run.hint), run.ended, self._id)
        self._pending.append((_OUTCOME, values))
        self.flush(durable=has_ended)
        return run
