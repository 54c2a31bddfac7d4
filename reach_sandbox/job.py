"""One request on its way through the coordinator."""

import time
from collections.abc import Callable
from concurrent.futures import Future

from reach_sandbox.caller import Caller
from reach_sandbox.concealing import conceal
from reach_sandbox.denials import explain_denials
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger.keys import Intent
from reach_sandbox.policy.model import Decision
from reach_sandbox.pool.lane import Lane
from reach_sandbox.pool.locks import LockFiles
from reach_sandbox.pool.placement import bounds_for
from reach_sandbox.preview.view import View
from reach_sandbox.request import Request
from reach_sandbox.result import Fate, Result, Status
from reach_worker.messages import Outcome


class Job(Future[Result]):
    """A future result. `cancel()` works until the job starts; `stop()` works after that too."""

    view: View | None = None
    """Where a preview's changes land."""
    withheld = ""
    """The access that a preview goes without."""

    def __init__(
        self,
        caller: Caller,
        request: Request,
        lane: Lane[Job],
        stop: Callable[[Job, bool], None],
    ) -> None:
        super().__init__()
        self._stop = stop
        self._committed: bool | None = None
        self.request, self.lane = request, lane
        self.assign_to(caller)
        self.arrived = time.time()
        self.obstacle = ""
        """What it sleeps for."""
        self.draft = Result(key=request.key, command=request.command, status=Status.QUEUED)
        """The result so far."""
        if request.preview:
            self.draft.preview = Fate.UNAPPLIED
        self.decision: Decision | None = None
        self.approval = request.approval
        self.locks: LockFiles | None = None
        self.recorded_decision: Decision | None = None
        self.stopped_inside: dict[str, None] = {}
        """The nested commands that a rule has stopped, and why."""
        self.hint_on_failure = ""
        self.stopping = False
        self.waits = 0
        self.false_starts = 0

    def assign_to(self, caller: Caller) -> None:
        self.caller = caller
        self.intent = Intent(caller, self.request, caller.directory(self.request))
        self.bounds = bounds_for(self.request.limits, caller.policy.limits)

    def stop(self, at_once: bool = False) -> None:
        """Send SIGTERM and kill after the grace period, or kill at once. The result follows."""
        self._stop(self, at_once)

    def cancel(self) -> bool:
        if cancelled := super().cancel():
            self.stop()
        return cancelled

    def commit_to_start(self) -> bool:
        """False if `cancel()` came first."""
        if self._committed is None:  # a future lets us ask only once
            self._committed = self.set_running_or_notify_cancel()
        return self._committed

    def deliver(self) -> None:
        if self.commit_to_start():
            self.set_result(self.draft)

    def fail(self, error: Exception, ran: bool = False) -> None:
        if isinstance(error, ReachError):
            cause, hint = error.message, error.hint
        else:
            cause, hint = f"{type(error).__name__}: {error}", ""
        if ran:
            cause = f"it ended as {self.draft.status}, but that is not recorded yet: {cause}"
        self.end_as(Status.ERROR, cause, hint)

    @property
    def secrets(self) -> tuple[str, ...]:
        return self.caller.secrets(self.request, self.decision)

    def conceal(self) -> None:
        if secrets := self.secrets:
            for field in ("command", "reason", "hint", "started"):
                setattr(self.draft, field, conceal(getattr(self.draft, field), secrets))

    def explain_denials(self, outcome: Outcome) -> None:
        if self.request.preview:
            return  # no flag would widen its sandbox
        if self.draft.ok and not (self.draft.stderr_bytes or outcome.refused_hosts):
            return
        if self.decision and self.draft.status in (Status.OK, Status.FAILED, Status.TIMEOUT):
            walls = (self.decision.grant, self.caller.baseline, self.intent.cwd)
            found = explain_denials(self.draft, outcome, *walls)
            self.draft.hint = "\n".join(filter(None, [self.draft.hint, *found]))

    def end_as(self, status: Status, reason: str, hint: str = "") -> None:
        self.draft.status, self.draft.reason, self.draft.hint = status, reason, hint
