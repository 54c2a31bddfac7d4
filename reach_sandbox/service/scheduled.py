"""One runbook on its schedule."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from math import inf

from msgspec import structs

from reach_sandbox.agenda import NEVER_BUSY, ON_TIME, Busy, Skip, take_turn
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger import progress
from reach_sandbox.ledger.database import Database
from reach_sandbox.runbooks.engine import Host, Run
from reach_sandbox.runbooks.model import Runbook
from reach_sandbox.runbooks.record import NEVER_STARTED, Outcome, RunRecord
from reach_sandbox.runbooks.store import find_run
from reach_sandbox.service.background_run import BackgroundRun, explanation
from reach_sandbox.service.exposition import Metric, Sample
from reach_sandbox.service.loop import Service
from reach_sandbox.service.staleness import alert_due, raise_alert, report_alert, stale_at
from reach_sandbox.slots import slot_name

_LOOK_AGAIN = 0.5
_ERROR = "error"
_FOR_THE_NEXT_START = NEVER_STARTED | {Outcome.INTERRUPTED}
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
            self._pick_up(self._progress.begun)
        self._take_turn(now := time.time())
        if now >= self._alert_due():
            self._note(alerted=now)
            host = self._make_host()
            self._alert = raise_alert(self._service, host, self.runbook, self._progress, now)
        if self._progress.begun is not None and not self._run:
            return _LOOK_AGAIN
        return min(self._schedule.cadence.next_slot(now), self._alert_due()) - time.time()

    def collect(self) -> None:
        if self._run and self._run.ended and self._run.result:
            self._conclude(self._run.run.key, self._run.result, self._run.ended)
            self._run = None
        if self._alert and self._alert.ended and self._alert.result:
            report_alert(self._service, self._alert.run.key, self._alert.result)
            self._alert = None

    def measure(self) -> Iterator[Sample]:
        name = self._name
        yield from (_RUNS(n, runbook=name, outcome=how) for how, n in self._runs.items())
        yield from (_SKIPPED(n, runbook=name, reason=why) for why, n in self._skipped.items())
        yield _RUNNING(self._run is not None, runbook=name)
        yield _NEXT(self._next_slot(), runbook=name)
        yield _SUCCESS(self._progress.succeeded or 0, runbook=name)
        yield _STALE(
            time.time() >= stale_at(self._progress, self._schedule.alert_after), runbook=name
        )

    def _next_slot(self) -> int:
        return self._schedule.cadence.next_slot(self._progress.seen)

    def _alert_due(self) -> float:
        return inf if self._alert else alert_due(self._progress, self._schedule.alert_after)

    def _take_turn(self, now: float) -> None:
        turn = take_turn(self._schedule, self._progress.seen, now, self._busy)
        if turn.seen < self._progress.seen:
            last = self._progress.succeeded
            self._note(seen=turn.seen, since=now, alerted=None, succeeded=last and min(last, now))
            self._log(f"the clock was set back, next at {slot_name(self._next_slot())}")
        elif turn.seen > self._progress.seen:
            self._note(seen=turn.seen, begun=turn.seen if turn.runs else self._progress.begun)
        if turn.skipped:
            self._count_skipped(turn.skipped, turn.why)
        if turn.runs:
            self._start(turn.seen)

    def _pick_up(self, slot: int) -> None:
        """One that was begun before a restart."""
        is_late = not self._schedule.runs_missed and time.time() - slot > ON_TIME
        if is_late and not self._earlier_run(slot):
            self._note(begun=None)
            self._busy = NEVER_BUSY
            self._count_skipped(1, Skip.MISSED)
        else:
            self._start(slot)

    def _count_skipped(self, slots: int, why: Skip) -> None:
        self._skipped[why] += slots
        self._log(f"skipped {slots} slot{'s' * (slots > 1)} ({why})")

    def _key(self, slot: int) -> str:
        return f"{self._name}@{slot_name(slot)}"

    def _earlier_run(self, slot: int) -> RunRecord | None:
        found = find_run(self._service.state, self._workspace, self._key(slot))
        return found if found and found.outcome not in NEVER_STARTED else None

    def _start(self, slot: int) -> None:
        if self._busy.end != inf:
            self._busy = Busy(time.time(), inf)
        key, found, host = self._key(slot), self._earlier_run(slot), self._make_host()
        if found and found.outcome is not Outcome.INTERRUPTED:
            # It may be running by hand, or a dead service's worker is still ending its job.
            if found.outcome is not Outcome.RUNNING:
                self._conclude(key, found, found.ended or time.time())
            return
        params = self._schedule.params
        try:
            run = Run.resume(host, key) if found else Run(host, self.runbook, params, key)
        except ReachError as error:
            self._conclude(key, error, time.time())
        else:
            self._service.log(f"{key}: {'resumed' if found else 'started'}")
            self._run = BackgroundRun(run, self._service)

    def _conclude(self, key: str, result: RunRecord | ReachError, ended: float) -> None:
        outcome = _ERROR if isinstance(result, ReachError) else result.outcome
        if outcome == Outcome.FINISHED:
            self._note(begun=None, succeeded=ended)
        elif not (self._service.signalled and outcome in _FOR_THE_NEXT_START):
            self._note(begun=None)
        self._busy = self._busy._replace(end=ended)
        self._runs[outcome] += 1
        self._service.log(f"{key}: {outcome}", *explanation(result))

    def _note(self, **changes: object) -> None:
        """On disk before anything acts on it."""
        changed = structs.replace(self._progress, **changes)
        progress.save(self._database, self._workspace, self._name, changed)
        self._progress = changed

    def _log(self, news: str, *details: str) -> None:
        self._service.log(f"{self._name}: {news}", *details)
