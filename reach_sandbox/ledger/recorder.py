"""The coordinator's side of the ledger: intents ahead of jobs, results behind them."""

import json
import os
import time
from collections.abc import Sequence

from reach_sandbox.concealing import conceal
from reach_sandbox.ledger import rows, trail
from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.keys import Intent, Taken, look_up, take_from_holder
from reach_sandbox.ledger.owners import Owner, recover
from reach_sandbox.policy.model import Decision
from reach_sandbox.result import UNFINISHED, Fate, Result, Status
from reach_sandbox.state import State

_INSERT = """
    INSERT INTO jobs (
        created, owner, subject, workspace, cwd, command, batch, key, identity, holds_key, policy,
        replaces, preview, asked, status
    ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'queued')"""
_RECOVER_EVERY = 0.05


Claim = int | Result | Taken
"""A new job's id, the stored result to replay, or neither."""


class Recorder:
    """Writes wait in memory for the next commit, and stay there if it fails."""

    def __init__(self, state: State) -> None:
        self._database = Database(state)
        self._pending: list[rows.Statement] = []
        self._unsealed: list[int] = []
        self._next_recovery = 0.0
        self.is_failing = False
        try:
            recover(self._database)
            self.owner = Owner(self._database)
        except BaseException:
            self._database.close()
            raise

    def claim(self, intents: Sequence[Intent]) -> list[Claim]:
        """Put the intents on disk, with one sync for them all."""
        with self._database.transaction(durable=True):
            self._write_pending()
            claims = [self.stored(intent) or self._insert(intent) for intent in intents]
        self._pending, self._unsealed = [], []
        if Taken.IN_FLIGHT in claims and time.monotonic() > self._next_recovery:
            self._next_recovery = time.monotonic() + _RECOVER_EVERY
            recover(self._database)
        return claims

    def stored(self, intent: Intent) -> Result | Taken | None:
        return look_up(self._database, intent)

    def enter(self, intent: Intent) -> int:
        """An id for a job that will not start, and so neither takes its key nor needs a sync."""
        with self._database.transaction(durable=False):
            return self._insert(intent, takes_key=False)

    def decided(
        self, result: Result, decision: Decision, approved_by: str | None, secrets: tuple[str, ...]
    ) -> None:
        self._pending.append(rows.store_decision(result, decision, approved_by, secrets))

    def ended(self, result: Result, status: Status) -> None:
        self._pending.append(rows.store_result(result, status))
        if status not in UNFINISHED:
            self._unsealed.append(result.id or 0)

    @property
    def is_settled(self) -> bool:
        return not self._pending

    def commit(self) -> None:
        if self._pending:
            self.is_failing = True
            with self._database.transaction(durable=False):
                self._write_pending()
            self._pending, self._unsealed = [], []
        self.is_failing = False

    def close(self, tidy: bool) -> None:
        """Unless all is recorded, the next reach settles our jobs as it would after a crash."""
        try:
            self.commit()
            if tidy:
                self.owner.resign()
        finally:
            os.close(self.owner.life)
            self._database.close()

    def _write_pending(self) -> None:
        for statement in self._pending:
            self._database.execute(*statement)
        trail.seal(self._database, self._unsealed)

    def _insert(self, intent: Intent, takes_key: bool = True) -> int:
        caller, request, cwd = intent
        workspace, key = rows.blob(caller.key_space), rows.blob(request.key)
        takes_key = takes_key and key is not None and not request.preview
        replaces = take_from_holder(self._database, intent) if takes_key else None
        values = (
            time.time(),
            self.owner.name,
            caller.subject,
            workspace,
            rows.blob(cwd),
            json.dumps(conceal(request.command, caller.secrets(request))),
            rows.blob(request.batch),
            key,
            request.identity(cwd) if takes_key else None,
            takes_key,
            caller.policy.digest,
            replaces,
            Fate.UNAPPLIED if request.preview else None,
            rows.store_asked(request),
        )
        return self._database.execute(_INSERT, values).lastrowid or 0
