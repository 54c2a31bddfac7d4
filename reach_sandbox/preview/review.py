"""A previewed job's changes, until they are applied or discarded."""

import os
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, Self

from msgspec import structs

from reach_sandbox.concealing import conceal
from reach_sandbox.errors import ReachError
from reach_sandbox.job import Job
from reach_sandbox.ledger import previews
from reach_sandbox.ledger.database import Database
from reach_sandbox.policy.model import Decision, Risk, Verdict
from reach_sandbox.pool.locks import LockFiles
from reach_sandbox.preview import diff
from reach_sandbox.preview.changes import Change, Layers
from reach_sandbox.preview.containment import may_read
from reach_sandbox.preview.guards import Guards
from reach_sandbox.preview.journal import Journal
from reach_sandbox.preview.recovery import wind_up
from reach_sandbox.preview.steps import Outdated
from reach_sandbox.preview.view import View
from reach_sandbox.request import Consent, Request
from reach_sandbox.result import FAILURES, Fate, Status
from reach_sandbox.state import State

_MOST_NAMED = 5
_LOCK_POLL = 0.02


class NotApplied(ReachError):
    """The workspace is as it was."""


class Preview:
    """Leaving its `with` block, or dropping it, discards what was not applied."""

    def __init__(
        self,
        job: Job,
        state: State,
        approves: Callable[[Request, Decision], bool] | None = None,
        interrupted: Callable[[], bool] = lambda: False,
    ) -> None:
        self._job, self._state, self._approves = job, state, approves
        self._interrupted = interrupted
        self._layers: Layers | None = None
        self._wind_up = weakref.finalize(self, _wind_up, job.view, state, os.getpid())
        self.result = job.result()
        self.withheld = job.withheld
        """The access that a real run would have had, and this one did not."""
        self.changes: tuple[Change, ...] = ()
        self.forbidden: tuple[str, ...] = ()
        """Paths among the changes that no apply may touch. With any, it refuses."""
        self.diff = ""
        if not self.has_run:
            self.discard()
        elif job.view and job.decision and job.decision.grant.write:
            self._look(job.view)

    @property
    def has_run(self) -> bool:
        """False for a refusal, and for the replay of a used key."""
        ended = self.result.ok or self.result.status in FAILURES
        return ended and not self.result.replayed

    @property
    def applied(self) -> bool:
        return self.result.preview is Fate.APPLIED

    @property
    def target(self) -> str:
        """For a critical risk, what is at stake."""
        decision = self._job.decision
        target = decision.target if decision and decision.verdict is Verdict.ASK else ""
        return conceal(target, self._job.secrets)

    def check(self) -> None:
        """Raises NotApplied if no approval could get the changes applied."""
        if not self.has_run:
            raise NotApplied(f"there is nothing to apply: the job is {self.result.status}")
        if not self._wind_up.alive:
            raise NotApplied("this preview was applied or discarded already")
        if self.forbidden:
            raise NotApplied(
                f"it changed {self._some(self.forbidden)}, which no preview may",
                "git's hooks and config, the policy and protected paths never arrive this way",
            )
        if self._layers and (stale := self._layers.outdated(self.changes)):
            raise self._outdated(stale)

    def apply(
        self, *, yes: bool = False, yes_critical: bool = False, even_if_failed: bool = False
    ) -> None:
        """Make all of the changes, or raise NotApplied and make none."""
        self.check()
        if self.result.status is not Status.OK and not even_if_failed:
            raise NotApplied(f"the command ended as {self.result.status}")
        approved_by = self._approval(Consent(yes, yes_critical))
        assert self._job.view is not None
        journal = Journal(self._job.view)
        with self._locks():
            try:
                self._begin(journal, approved_by)
            finally:
                if journal.is_done:
                    self.result.preview = Fate.APPLIED
                self._wind_up()

    def discard(self) -> None:
        """Does nothing after an apply, or a second time."""
        self._wind_up()

    def to_dict(self) -> dict[str, Any]:
        """The object that `--preview --json` prints."""
        return self.result.to_dict() | {
            "applied": self.applied,
            "changes": conceal([change.to_dict() for change in self.changes], self._job.secrets),
            "diff": self.diff,
            "withheld": self.withheld,
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()

    def _look(self, view: View) -> None:
        caller = self._job.caller
        try:
            layers = self._layers = Layers(view, caller.key_space)
            self.changes = tuple(layers.changes())
        except OSError as error:
            self.discard()
            raise ReachError(f"cannot read what the preview changed: {error.strerror}") from None
        guards = Guards(caller)
        self.forbidden = tuple(change.path for change in self.changes if guards.forbid(change))

        def may_show(change: Change) -> bool:
            return may_read(caller, [os.path.join(caller.key_space, change.path)])

        self.diff = diff.render(layers, self.changes, may_show, self._job.secrets)

    def _approval(self, consent: Consent) -> str | None:
        """Who approves, if the command needs that."""
        job, decision = self._job, self._job.decision
        assert decision is not None
        if decision.verdict is not Verdict.ASK:
            return None
        requests = (job.request, structs.replace(job.request, consent=consent))
        if any(request.consents_to(decision) for request in requests) or (
            self._approves and self._approves(job.request, decision)
        ):
            return job.caller.subject
        flag = "--yes-critical" if decision.risk is Risk.CRITICAL else "--yes"
        reason = conceal(decision.reason, job.secrets)
        raise NotApplied(f"{reason}, and it was not approved", f"to allow it once: {flag}")

    @contextmanager
    def _locks(self) -> Iterator[None]:
        """The job's own, since only now does it change anything."""
        request = self._job.request
        locks = LockFiles(self._state.locks, request.locks)
        try:
            while (held := locks.take()) is not None:
                if request.if_busy == "skip" or self._interrupted():
                    raise NotApplied(f"another job holds the lock {held}")
                time.sleep(_LOCK_POLL)
            yield
        finally:
            locks.release()

    def _begin(self, journal: Journal, approved_by: str | None) -> None:
        with closing(Database(self._state)) as database:
            if not previews.begin(database, self._job.intent, self.result.id or 0, approved_by):
                raise NotApplied(f"the key {self._job.request.key} was used meanwhile")
        try:
            journal.apply(self._layers, self.changes)
        except Outdated as error:
            raise self._outdated(error.paths) from None
        except OSError as error:
            if journal.is_done:
                raise
            raise NotApplied(f"cannot put the files in place: {error.strerror}") from None

    def _outdated(self, paths: Sequence[str]) -> NotApplied:
        named = self._some(paths)
        return NotApplied(f"{named} changed since the preview began", "preview it again")

    def _some(self, paths: Sequence[str]) -> str:
        named = conceal(", ".join(paths[:_MOST_NAMED]), self._job.secrets)
        return f"{named} and {len(paths) - _MOST_NAMED} more" if paths[_MOST_NAMED:] else named


def _wind_up(view: View | None, state: State, maker: int) -> None:
    if view and os.getpid() == maker:  # a forked child must leave its parent's preview alone
        wind_up(view, state)
