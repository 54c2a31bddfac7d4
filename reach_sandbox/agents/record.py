"""Messages, the turns that agents take, and where each agent stands."""

from enum import StrEnum
from typing import Any

from msgspec import Struct, to_builtins


class Outcome(StrEnum):
    QUEUED = "queued"
    PROCESSING = "processing"

    EXECUTED = "executed"
    SKIPPED = "skipped"
    COOLING_DOWN = "cooling_down"
    BUSY = "busy"

    FAILED = "failed"
    TIMEOUT = "timeout"
    REFUSED = "refused"
    UNHEALTHY = "unhealthy"
    UNKNOWN = "unknown"
    BLOCKED = "blocked"
    CANCELLED = "cancelled"
    DROPPED = "dropped"


FAILURES = frozenset(map(Outcome, ("failed", "timeout", "refused", "unhealthy", "unknown")))
TROUBLE = FAILURES | {Outcome.BLOCKED, Outcome.CANCELLED, Outcome.DROPPED}


class Message(Struct, frozen=True, kw_only=True):
    event: str | None = None
    """None if it was sent to this agent alone."""
    sender: str | None = None
    """None if it came from the command line."""
    data: Any = None
    state: Any = None
    """The sender's."""
    priority: int = 0
    path: tuple[str, ...] = ()
    """The agents whose turns have led to it."""


class Turn(Struct, kw_only=True):
    id: int | None = None
    agent: str
    version: str = ""
    message: Message | None = None
    """None for a tick."""
    outcome: Outcome = Outcome.QUEUED
    reason: str = ""
    hint: str = ""
    state: Any = None
    result: Any = None
    jobs: list[int] = []
    run: str | None = None
    """The key of its runbook's run."""
    setbacks: int = 0
    """How often the agent has been unable to take its message."""
    arrived: float
    began: float | None = None
    """None as long as nothing was started for it."""
    ended: float | None = None

    def end_as(self, outcome: Outcome, reason: str = "", hint: str = "") -> None:
        self.outcome, self.reason, self.hint = outcome, reason, hint

    def requeued(self) -> Turn:
        """Its message, back in the same place in the mailbox."""
        return Turn(
            id=self.id,
            agent=self.agent,
            message=self.message,
            arrived=self.arrived,
            setbacks=self.setbacks + (self.outcome in FAILURES),
        )

    @property
    def duration_s(self) -> float:
        return max(self.ended - self.began, 0) if self.began and self.ended else 0.0

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        ok = self.outcome not in TROUBLE
        return {**to_builtins(self), "ok": ok, "duration_s": self.duration_s}


class Standing(Struct, kw_only=True):
    outcome: Outcome | None = None
    reason: str = ""
    state: Any = None
    """None after a turn that went wrong before it had one: an old state would pass for current."""
    last_turn: float | None = None
    succeeded: float | None = None
    handled: int = 0
    errors: int = 0
    last_s: float = 0.0
    total_s: float = 0.0
    longest_s: float = 0.0

    def count(self, turn: Turn) -> None:
        self.outcome, self.reason, self.last_turn = turn.outcome, turn.reason, turn.ended
        self.errors += turn.outcome in FAILURES
        if turn.began or turn.outcome in TROUBLE:
            self.state = turn.state
        if turn.outcome is Outcome.EXECUTED:
            self.succeeded = turn.ended
        if turn.began:
            self.handled += 1
            self.last_s, self.total_s = turn.duration_s, self.total_s + turn.duration_s
            self.longest_s = max(self.longest_s, turn.duration_s)

    def cooldown_left(self, cooldown: float, now: float) -> float:
        """A clock that was set back does not make it longer than it is."""
        if self.succeeded is None:
            return 0
        self.succeeded = min(self.succeeded, now)
        return max(self.succeeded + cooldown - now, 0)
