"""What became of a run, and of each command in it."""

from enum import StrEnum
from typing import Any

from msgspec import Struct, to_builtins

from reach_sandbox.result import Status


class Outcome(StrEnum):
    RUNNING = "running"
    INTERRUPTED = "interrupted"
    """Its process died, or was stopped at once."""
    UNKNOWN = "unknown"
    """It waits for `reach resolve`."""
    FINISHED = "finished"
    FAILED = "failed"
    """With nothing to undo."""
    ROLLED_BACK = "rolled_back"
    ROLLBACK_FAILED = "rollback_failed"
    REFUSED = "refused"
    BUSY = "busy"


FINAL = frozenset({Outcome.FINISHED, Outcome.FAILED, Outcome.ROLLED_BACK})
NEVER_STARTED = frozenset({Outcome.REFUSED, Outcome.BUSY})
"""These do not use up the key."""


class Phase(StrEnum):
    STEP = "step"
    UNDO = "undo"
    ON_FAILURE = "on_failure"


class StepRecord(Struct, frozen=True, kw_only=True):
    id: str
    phase: Phase = Phase.STEP
    item: str | None = None
    """Of a `for_each`."""
    slot: str = ""
    """Unique in its run: `switch`, `copy.2` for a second item, `switch.undo1`."""
    command: str = ""
    state: Status = Status.QUEUED
    """`queued` while it waits for a person, and `skipped` if its turn came and it did not run."""
    reason: str = ""
    exit_code: int | None = None
    jobs: tuple[int, ...] = ()
    """Their ids in the ledger. Of a long poll, the latest."""
    began: float | None = None
    ended: float | None = None
    """Unix times."""
    attempts: int = 0


class RunRecord(Struct, kw_only=True):
    key: str
    name: str
    workspace: str
    params: dict[str, Any] = {}
    outcome: Outcome = Outcome.RUNNING
    reason: str = ""
    hint: str = ""
    began: float = 0.0
    ended: float | None = None
    steps: list[StepRecord] = []
    """In the order in which their turns came."""
    replayed: bool = False

    @property
    def ok(self) -> bool:
        return self.outcome is Outcome.FINISHED

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {**to_builtins(self), "ok": self.ok}
