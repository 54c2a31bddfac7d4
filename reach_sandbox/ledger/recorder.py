"""The coordinator's side of the ledger: intents ahead of jobs, results behind them."""

import os
import time
from collections.abc import Sequence

from msgspec import structs

from reach_sandbox.ledger import intents, queue, rows, trail
from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.keys import Intent, Taken, look_up
from reach_sandbox.ledger.owners import Owner, recover
from reach_sandbox.policy.model import Decision
from reach_sandbox.result import UNFINISHED, Result, Status
from reach_sandbox.state import State

_RECOVER_EVERY = 0.05


Claim = int | Result | Taken
"""A new job's id, the stored result to replay, or neither."""


class Recorder:
    """Writes wait in memory for the next commit, and stay there if it fails."""

    def __init__(self, state: State) -> None:
        self._database = Database(state)
        self._pending: list[rows.Statement] = []
        self._unsealed: list[int] = []
        self._submitted: list[Result] = []
        self._next_recovery = 0.0
        self.is_failing = False
        try:
            recover(self._database)
            self.owner = Owner(self._database)
        except BaseException:
            self._database.close()
            raise

    def claim(self, group: Sequence[Intent]) -> list[Claim]:
        """Put the intents on disk, with one sync for them all."""
        with self._database.transaction(durable=True):
            self._write_pending()
            claims = [self.stored(one) or self._insert(one) or Taken.WITHDRAWN for one in group]
        self._forget_pending()
        if Taken.IN_FLIGHT in claims and time.monotonic() > self._next_recovery:
            self._next_recovery = time.monotonic() + _RECOVER_EVERY
            recover(self._database)
        return claims

    def stored(self, intent: Intent) -> Result | Taken | None:
        return look_up(self._database, intent)

    def enter(self, intent: Intent) -> int | None:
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

    def submitted_ended(self, result: Result) -> None:
        self._submitted.append(structs.replace(result))

    @property
    def is_settled(self) -> bool:
        return not (self._pending or self._submitted)

    def commit(self) -> None:
        if not self.is_settled:
            self.is_failing = True
            with self._database.transaction(durable=False):
                self._write_pending()
            self._forget_pending()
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
        for result in self._submitted:
            queue.conclude(self._database, result)

    def _forget_pending(self) -> None:
        self._pending, self._unsealed, self._submitted = [], [], []

    def _insert(self, intent: Intent, takes_key: bool = True) -> int | None:
        """None for a submitted job that was cancelled."""
        if (ticket := intent.request.ticket) is None:
            return intents.insert(self._database, intent, self.owner.name, takes_key)
        is_ours = queue.adopt(self._database, ticket, self.owner.name, intent.caller.policy.digest)
        return ticket if is_ours else None
