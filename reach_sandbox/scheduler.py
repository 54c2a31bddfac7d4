"""The coordinator's loop: one thread takes every job from the queue to its recorded result."""

import heapq
import select
import time
from collections.abc import Callable
from itertools import count, islice

from reach_sandbox import admission, outcomes
from reach_sandbox.caller import Caller
from reach_sandbox.concealing import conceal
from reach_sandbox.control import Unfinished
from reach_sandbox.job import Job
from reach_sandbox.ledger.database import LedgerError
from reach_sandbox.ledger.keys import Taken
from reach_sandbox.ledger.recorder import Recorder
from reach_sandbox.pool.lane import Lane
from reach_sandbox.pool.locks import Lines, LockFiles
from reach_sandbox.pool.workers import Lost, Workers
from reach_sandbox.preview.view import View, sweep
from reach_sandbox.result import RAN, UNFINISHED, Result, Status
from reach_sandbox.state import State
from reach_worker.messages import Ending, Outcome, Started, Stop

INTENTS_PER_SYNC = 32
_COMMIT_EVERY = 0.01
_FALSE_STARTS = 8  # whatever kills one worker, such as memory pressure, may well kill the next
_FIRST_WAIT, _LONGEST_WAIT = 0.002, 0.05


class Scheduler:
    """A job passes: the line for its locks, the queue, the lock files, the ledger, the judge."""

    def __init__(self, state: State, idle_life: float, spare: int, poller: select.epoll) -> None:
        self._state = state
        sweep(state)
        self._ledger = Recorder(state)
        self.owner = owner = self._ledger.owner
        self._workers: Workers[Job] = Workers(owner.folder, owner.life, poller, idle_life, spare)
        self._lines: Lines[Job] = Lines()
        self._lanes: dict[Lane[Job], None] = {}
        """Those in which a job waits for a worker."""
        self._sleeping: list[tuple[float, int, Job]] = []
        self._tiebreak = count()
        self._next_commit = 0.0
        self._ended: list[Job] = []
        self._no_namespaces = ""
        self.jobs: dict[Job, None] = {}
        """All that have not ended, in order of arrival."""

    def admit(self, job: Job) -> None:
        self.jobs[job] = None
        self._guarded(self._admit, job)

    def stop(self, job: Job, at_once: bool) -> None:
        job.stopping = True
        if job in self._workers.running:
            self._workers.tell(job, Stop(at_once))
        elif job in self.jobs:
            if not job.draft.attempts:  # else its last attempt is its result
                job.end_as(Status.SKIPPED, "stopped before it started")
            self._end(job)

    def receive(self, fd: int) -> None:
        if report := self._workers.receive(fd):
            job, outcome = report
            if isinstance(outcome, Started):
                return self._workers.tell(job, admission.rule_on(job, outcome))
            job.lane.running -= 1
            if isinstance(outcome, Lost):
                return self._lose(job, outcome)
            self._conclude(job, outcome)
        return None

    def describe(self, job: Job) -> Unfinished:
        status, waiting_for = Status.QUEUED, job.obstacle or "a free worker"
        if job in self._workers.running:
            status, waiting_for = Status.RUNNING, ""
        elif lock := self._lines.behind(job):
            waiting_for = f"the lock {lock}"
        request, workspace = job.request, job.caller.key_space
        command, number = conceal(request.command, job.secrets), job.draft.id or request.ticket
        return Unfinished(number, request.key, command, status, waiting_for, workspace, job.arrived)

    def reassign(self, job: Job, caller: Caller) -> None:
        if job not in self._workers.running:
            job.assign_to(caller)

    def turn(self) -> float | None:
        """Start what can start, deliver what has ended. Returns the time of the next turn."""
        while self._sleeping and self._sleeping[0][0] <= time.monotonic():
            self._resume(heapq.heappop(self._sleeping)[2])
        if self._ended and time.monotonic() >= self._next_commit:
            self._commit()
        while job := self._next_job():
            if job in self.jobs:
                self._guarded(self._advance, job)
            if len(self._ended) >= INTENTS_PER_SYNC:
                self._commit()
        # Under a backlog, results are recorded several at a time. The cells' notes bridge the gap.
        if not self._has_backlog() or time.monotonic() >= self._next_commit + _COMMIT_EVERY:
            self._commit()
        return self._next_turn()

    def _next_job(self) -> Job | None:
        for lane in list(self._lanes):
            if job := lane.next():
                return job
            if not lane.has_waiting:
                del self._lanes[lane]
        return None

    def _has_backlog(self) -> bool:
        """With several lanes, one's backlog must not hold back another's only result."""
        return bool(self._lanes) and all(job.lane.queue for job in self._ended)

    def _next_turn(self) -> float | None:
        alarms = [self._sleeping[0][0]] if self._sleeping else []
        if retirement := self._workers.retire_idle():
            alarms.append(retirement)
        if self._ledger.is_failing or any(lane.width.is_narrowed for lane in self._lanes):
            alarms.append(time.monotonic() + _LONGEST_WAIT)
        elif not self._ledger.is_settled or self._ended:
            alarms.append(self._next_commit + _COMMIT_EVERY)
        return min(alarms, default=None)

    def close(self) -> None:
        self._commit()
        self._workers.close()
        self._ledger.close(tidy=not self.jobs)

    def _guarded(self, step: Callable[[Job], None], job: Job) -> None:
        """Whatever goes wrong, this job does not start and the others go on."""
        try:
            step(job)
        except Exception as error:
            job.fail(error)
            self._end(job)

    def _admit(self, job: Job) -> None:
        request = job.request
        if job.decision and request.key is not None and not request.dry_run:
            stored = self._ledger.stored(job.intent)
            if stored and stored is not Taken.IN_FLIGHT:
                return self._give_way(job, stored)
        if job.draft.status not in UNFINISHED:
            self._end(job)
        elif not request.locks or self._lines.join(job, request.locks):
            self._enqueue(job)
        elif request.if_busy == "skip":
            self._wait(job, "another job holds one of its locks")
        return None

    def _advance(self, job: Job) -> None:
        if job.request.locks:
            job.locks = job.locks or LockFiles(self._state.locks, job.request.locks)
            if (held := job.locks.take()) is not None:
                return self._wait(job, f"another process holds the lock {held}")
        if job.draft.id is None and not self._claim(job):
            return None
        if not job.commit_to_start():
            return self.stop(job, at_once=False)
        # Judged only now: whatever ran or was waited for meanwhile may have changed what it does.
        if not admission.judge(job):
            return self._end(job)
        if job.request.preview and job.view is None:
            job.view = View.create(self._state, job.draft.id or 0, job.caller.key_space)
        order = admission.order(job, self._state.output, self._no_namespaces)
        if job.draft.attempts or self._ledger.is_failing:
            self._ledger.commit()
        self._workers.start(job, *order)
        job.draft.status = Status.RUNNING
        job.lane.running += 1
        job.recorded_decision = None  # the time of each start is recorded with it
        self._record_decision(job)
        return None

    def _claim(self, job: Job) -> bool:
        """Write its intent, and those of the next in the queue while we pay for a sync."""
        upcoming = (
            each
            for each in islice(job.lane.queue, INTENTS_PER_SYNC - 1)
            if each in self.jobs and each.draft.id is None and not each.request.locks
        )
        group = [job, *upcoming]
        claims = self._ledger.claim([each.intent for each in group])
        for each, claim in zip(group, claims, strict=True):
            if isinstance(claim, int):
                each.draft.id = claim
            elif claim is not Taken.IN_FLIGHT:
                self._give_way(each, claim)
            elif each is job:
                self._wait(job, "a job with this key is running")
        if claims[0] is Taken.IN_FLIGHT:
            sweep(self._state)  # the key may be held by an apply that was killed
        return isinstance(claims[0], int)

    def _give_way(self, job: Job, stored: Result | Taken) -> None:
        if isinstance(stored, Result):
            job.draft = stored
        elif stored is Taken.WITHDRAWN:
            job.end_as(Status.SKIPPED, "cancelled before it started")
        else:
            job.end_as(Status.ERROR, *admission.key_conflict(job.request))
        self._end(job)

    def _wait(self, job: Job, obstacle: str) -> None:
        if job.request.if_busy == "skip":
            job.end_as(Status.BUSY, obstacle)
            self._end(job)
        else:
            job.waits = min(job.waits + 1, 8)
            self._sleep(
                job, min(_FIRST_WAIT * 1.5**job.waits, _LONGEST_WAIT), f"its turn: {obstacle}"
            )

    def _sleep(self, job: Job, seconds: float, obstacle: str) -> None:
        job.obstacle = obstacle
        heapq.heappush(self._sleeping, (time.monotonic() + seconds, next(self._tiebreak), job))

    def _conclude(self, job: Job, outcome: Outcome) -> None:
        draft, retry = job.draft, job.request.retry
        if outcome.ending is Ending.NO_NAMESPACES:
            self._no_namespaces = outcome.detail
            return self._start_over(job)
        draft.hint = job.hint_on_failure if outcome.exit_code else ""
        outcomes.fill(draft, outcome, job.bounds)
        outcomes.mention_stopped(draft, job.stopped_inside)
        job.explain_denials(outcome)
        failed = outcome.ending is Ending.TIMEOUT or (
            outcome.ending is Ending.EXITED and outcome.exit_code not in (0, 127)
        )
        if failed and not (job.stopping or job.stopped_inside) and retry.wanted(draft):
            job.conceal()
            self._ledger.ended(draft, Status.QUEUED)
            return self._sleep(job, retry.pause(draft.attempts), "its retry")
        return self._end(job)

    def _lose(self, job: Job, lost: Lost) -> None:
        job.false_starts += 1
        if lost.began:
            outcomes.mark_unknown(job.draft, "its worker died")
        elif job.false_starts < _FALSE_STARTS:
            return self._start_over(job)
        else:
            job.end_as(Status.ERROR, f"no worker would start: {self._workers.failure()}")
        return self._end(job)

    def _start_over(self, job: Job) -> None:
        if job.stopping:
            self.stop(job, at_once=False)
        else:
            self._resume(job)

    def _enqueue(self, job: Job) -> None:
        job.lane.queue.push(job, job.request.priority)
        self._lanes[job.lane] = None

    def _resume(self, job: Job) -> None:
        job.obstacle = ""
        job.lane.resumed.append(job)
        self._lanes[job.lane] = None

    def _record_decision(self, job: Job) -> None:
        if job.decision and job.decision is not job.recorded_decision:
            approved_by = job.approval.by if job.approval else None
            self._ledger.decided(job.draft, job.decision, approved_by, job.secrets)
            job.recorded_decision = job.decision

    def _end(self, job: Job) -> None:
        del self.jobs[job]
        self._ended.append(job)
        if job.locks:
            job.locks.release()
        for promoted in self._lines.leave(job):
            self._enqueue(promoted)
        if job.draft.replayed:
            return
        if job.draft.attempts and job.draft.status not in RAN:  # it has run, so its key is used
            job.end_as(Status.FAILED, f"failed, and could not be retried: {job.draft.reason}")
        job.conceal()
        try:
            job.draft.id = job.draft.id or self._ledger.enter(job.intent)
        except LedgerError as error:
            job.fail(error)
        else:
            self._record_decision(job)
            if job.request.ticket:
                self._ledger.submitted_ended(job.draft)
            else:
                self._ledger.ended(job.draft, job.draft.status)

    def _commit(self) -> None:
        """No result is shown before the ledger has it."""
        ended, self._ended = self._ended, []
        try:
            self._ledger.commit()
        except LedgerError as error:
            for job in ended:
                job.fail(error, ran=job.draft.status in RAN)
        else:
            self._workers.recorded()
        self._next_commit = time.monotonic() + _COMMIT_EVERY
        for job in ended:
            job.deliver()
