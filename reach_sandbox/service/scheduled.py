"""One runbook on its schedule."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from math import inf

from msgspec import structs

from reach_sandbox.agenda import NEVER_BUSY, Busy, Skip, take_turn
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger import progress
from reach_sandbox.ledger.database import Database
from reach_sandbox.runbooks.engine import Host, Run
from reach_sandbox.runbooks.model import Runbook
from reach_sandbox.runbooks.presenting import step_label, went_wrong, why
from reach_sandbox.runbooks.record import NEVER_STARTED, Outcome, RunRecord, StepRecord
from reach_sandbox.runbooks.store import find_run
from reach_sandbox.service.background_run import BackgroundRun
from reach_sandbox.service.exposition import Metric, Sample
from reach_sandbox.service.loop import Service
from reach_sandbox.slots import slot_name
from reach_sandbox.units import format_duration

_LOOK_AGAIN = 0.5
_ERROR = "error"
_RUNS = Metric("reach_schedule_runs_total", "Scheduled runs that have ended.")
_SKIPPED = Metric("reach_schedule_skipped_total", "Slots that did not run.")
_RUNNING = Metric("reach_schedule_running", "1 during a run.")
_NEXT = Metric("reach_schedule_next_timestamp_seconds", "The next slot.")
_SUCCESS = Metric("reach_schedule_last_success_timestamp_seconds", "0 before the first success.")
_STALE = Metric("reach_schedule_stale", "1 while the last success is older than alert_after.")


class Scheduled:
    def __init__(
        self, service: Service, database: Database, make_host: Callable[[], Host], runbook: Runbook
    ) -> None:
        self._service, self._database, self._make_host = service, database, make_host
        self._name, self._workspace = runbook.name, service.caller.key_space
        self._run: BackgroundRun | None = None
        self._alert: BackgroundRun | None = None
        self._busy = NEVER_BUSY
        self._runs = Counter({_ERROR: 0} | {each: 0 for each in Outcome if each != "running"})
        self._skipped = Counter(dict.fromkeys(Skip, 0))
        stored = progress.load(database, self._workspace, self._name)
        self._progress = stored or progress.Progress("", 0, 0)
        self.follow(runbook)

    @property
    def under_way(self) -> list[BackgroundRun]:
        return [each for each in (self._run, self._alert) if each]

    def follow(self, runbook: Runbook) -> None:
        """A new cadence starts from now: none of its earlier slots was missed."""
        assert runbook.schedule
        cadence, now, old = runbook.schedule.cadence, time.time(), self._progress
        if str(cadence) != old.cadence:
            seen = max(int(now), old.seen)
            self._note(cadence=str(cadence), seen=seen, since=old.since if old.cadence else now)
        self.runbook, self._schedule = runbook, runbook.schedule
        self._log(f"{cadence}, next at {slot_name(self._next_slot())}")

    def retire(self) -> None:
        """A run goes on to its end."""
        if self._progress.cadence:
            self._note(cadence="")
            self._log("no longer scheduled")
        self.collect()

    def tend(self) -> float:
        self.collect()
        if self._progress.begun is not None and not self._run:
            self._start(self._progress.begun)  # from before a restart
        self._take_turn(time.time())
        self._alert_if_due(now := time.time())
        if self._progress.begun is not None and not self._run:
            return _LOOK_AGAIN
        slot = self._schedule.cadence.next_slot(now) if self._run else self._next_slot()
        return min(slot, self._alert_due() if not self._alert else inf) - now

    def collect(self) -> None:
        if self._run and self._run.ended and self._run.result:
            self._conclude(self._run.run.key, self._run.result, self._run.ended)
            self._run = None
        if self._alert and self._alert.ended:
            if isinstance(error := self._alert.result, ReachError):
                self._log(f"cannot send the alert: {error.message}", error.hint)
            self._alert = None

    def measure(self) -> Iterator[Sample]:
        name, stale_at = self._name, self._fresh_since() + (self._schedule.alert_after or inf)
        yield from (_RUNS(n, runbook=name, outcome=how) for how, n in self._runs.items())
        yield from (_SKIPPED(n, runbook=name, reason=why) for why, n in self._skipped.items())
        yield _RUNNING(self._run is not None, runbook=name)
        yield _NEXT(self._next_slot(), runbook=name)
        yield _SUCCESS(self._progress.succeeded or 0, runbook=name)
        yield _STALE(time.time() >= stale_at, runbook=name)

    def _next_slot(self) -> int:
        return self._schedule.cadence.next_slot(self._progress.seen)

    def _take_turn(self, now: float) -> None:
        turn = take_turn(self._schedule, self._progress.seen, now, self._busy)
        if turn.seen < self._progress.seen:
            last = self._progress.succeeded
            self._note(seen=turn.seen, since=now, alerted=None, succeeded=last and min(last, now))
            self._log(f"the clock was set back, next at {slot_name(self._next_slot())}")
        elif turn.seen > self._progress.seen:
            self._note(seen=turn.seen, begun=turn.seen if turn.runs else self._progress.begun)
        if turn.skipped:
            self._skipped[turn.why] += turn.skipped
            self._log(f"skipped {turn.skipped} slot{'s' * (turn.skipped > 1)} ({turn.why})")
        if turn.runs:
            self._start(turn.seen)

    def _start(self, slot: int) -> None:
        if self._busy.end != inf:
            self._busy = Busy(time.time(), inf)
        key = f"{self._name}@{slot_name(slot)}"
        found = find_run(self._service.state, self._workspace, key)
        if found and found.outcome is Outcome.RUNNING:
            return None  # by hand, or a dead service's worker is still ending its job
        if found and found.outcome not in {*NEVER_STARTED, Outcome.INTERRUPTED}:
            return self._conclude(key, found, found.ended or time.time())
        resumes = found is not None and found.outcome is Outcome.INTERRUPTED
        host, observe = self._make_host(), partial(self._observe, key)
        try:
            if resumes:
                run = Run.resume(host, key, observe)
            else:
                run = Run(host, self.runbook, self._schedule.params, key, observe)
        except ReachError as error:
            return self._conclude(key, error, time.time())
        self._service.log(f"{key}: {'resumed' if resumes else 'started'}")
        self._run = BackgroundRun(run, self._service.wake)
        return None

    def _conclude(self, key: str, result: RunRecord | ReachError, ended: float) -> None:
        if isinstance(result, ReachError):
            outcome, reason = _ERROR, result.message
        else:
            outcome, reason = result.outcome, result.reason
        if outcome == Outcome.FINISHED:
            self._note(begun=None, succeeded=ended)
        elif not (outcome == Outcome.INTERRUPTED and self._service.signalled):
            self._note(begun=None)
        self._busy = self._busy._replace(end=ended)
        self._runs[outcome] += 1
        self._service.log(f"{key}: {outcome}", *reason.splitlines(), *result.hint.splitlines())

    def _fresh_since(self) -> float:
        return max(self._progress.since, self._progress.succeeded or 0)

    def _alert_due(self) -> float:
        last = max(self._fresh_since(), self._progress.alerted or 0)
        return last + (self._schedule.alert_after or inf)

    def _alert_if_due(self, now: float) -> None:
        if self._alert or now < self._alert_due():
            return
        reason = f"no success for {format_duration(now - self._fresh_since())}"
        self._note(alerted=now)
        self._log(f"ALERT: {reason}")

    def _observe(self, key: str, step: StepRecord) -> None:
        if went_wrong(step.state):
            self._service.log(f"{key}: {step_label(step)}: {step.state}", why(step))

    def _note(self, **changes: object) -> None:
        """On disk before anything acts on it."""
        changed = structs.replace(self._progress, **changes)
        progress.save(self._database, self._workspace, self._name, changed)
        self._progress = changed

    def _log(self, news: str, *details: str) -> None:
        self._service.log(f"{self._name}: {news}", *details)
