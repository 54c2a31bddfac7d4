"""Takes one call to its result: by replay, by its probe, or as a job."""

import os
import time
from collections.abc import Callable
from typing import Any

from msgspec import structs

from reach_sandbox.concealing import conceal
from reach_sandbox.display import shortened, spelled, visible
from reach_sandbox.errors import ReachError
from reach_sandbox.job import Job
from reach_sandbox.pool.lane import Lane
from reach_sandbox.request import Request
from reach_sandbox.result import FAILURES, UNFINISHED, Result, Status
from reach_sandbox.runbooks.calls import Call
from reach_sandbox.runbooks.clearance import Clearance
from reach_sandbox.runbooks.host import Host
from reach_sandbox.runbooks.journal import Journal
from reach_sandbox.runbooks.record import Phase, StepRecord
from reach_sandbox.runbooks.remote import Remote, is_out_of_reach
from reach_sandbox.runbooks.tasks import Task
from reach_sandbox.runbooks.values import SETTLED

_JOBS_LISTED = 100
_CUT_OFF = (Status.UNKNOWN, Status.CANCELLED)


class Actions:
    def __init__(self, host: Host, journal: Journal, clearance: Clearance) -> None:
        self._host, self._journal, self._clearance = host, journal, clearance
        self.main: Lane[Job] = Lane(host.workers)
        self.rescue: Lane[Job] = Lane(host.workers)
        """For probes, undo and on_failure, which the first stop must not cancel."""
        self.held: tuple[str, ...] = ()
        self.keeps: tuple[int, ...] = ()
        """The names of the locks that the run holds, and all their descriptors."""
        self.retry_failed_undo = False
        self.remote: Remote | None = None
        self.has_lost_track = False
        """A host could not give back a finished command, so later steps were not replayed."""
        self._submitted: set[Job] = set()

    def withdraw_queued(self) -> None:
        for job in self._submitted:
            if job.lane is self.main:
                job.cancel()

    def perform(self, call: Call, may_start: Callable[[], bool]) -> Task[Result]:
        result = yield from self._earlier_result(call)
        earlier = self._journal.steps.get(call.slot)
        went_well = earlier is not None and earlier.state is Status.OK
        if went_well and call.step.on and (result is None or is_out_of_reach(call, result)):
            self.has_lost_track = True
            reason = result.reason if result else f"{call.host} has no record of it any more"
            hint = "resume when its worker is back, with the same workspace and state"
            return Result(command="", status=Status.UNKNOWN, reason=reason, hint=hint)
        if result and result.status in _CUT_OFF and (went_well or may_start()):
            result = yield from self._settled(call, result)
        elif result and result.status in FAILURES and may_start():
            retry = call.action.retry
            if call.action.poll or (self.retry_failed_undo and call.phase is Phase.UNDO):
                result = None
            elif retry.times and retry.wanted(result):  # we were killed during its pause
                left = structs.replace(retry, times=retry.times - result.attempts)
                call = structs.replace(call, action=structs.replace(call.action, retry=left))
                result = None
        if result is None and may_start():
            result = yield from self._tries(call, may_start)
            if result.status is Status.UNKNOWN and may_start():  # its worker died
                settled = yield from self._settled(call, result)
                result = settled or (yield from self._tries(call, may_start))
        if result is None:
            return self.pass_over(call, Status.SKIPPED, "the run had stopped")
        self.report(call, result)
        return result

    def was_done(self, call: Call, result: Result) -> Task[bool | None]:
        """What `done_if` says of a try that was cut off. None if nothing says."""
        name = f"done:{result.id or call.slot}"
        # A host's job has no id here, so a no about an earlier try would pass for one about this.
        is_known = name in self._journal.notes and (result.id or self._journal.notes[name])
        if not is_known and (probe := call.probe()):
            answer = yield from self._job(probe, key=None)
            if answer.status in (Status.OK, Status.FAILED) and answer.exit_code in (0, 1):
                self._journal.note(name, answer.exit_code == 0)
                self._journal.flush()
        done: bool | None = self._journal.notes.get(name)
        if done is not None and result.status is Status.UNKNOWN and result.id:
            status = Status.OK if done else Status.SKIPPED
            self.report(call, self._journal.history.resolve(result.id, status, "done_if"))
        return done

    def pass_over(self, call: Call, status: Status, reason: str, hint: str = "") -> Result:
        """It does not run. A record of an earlier process says better why."""
        result = Result(command=call.action.command.text, status=status, reason=reason, hint=hint)
        earlier = self._journal.steps.get(call.slot)
        if status is Status.SKIPPED and earlier and earlier.state not in UNFINISHED:
            self._journal.show(earlier)
        else:
            self.show(call, state=status, reason=reason, ended=time.time())
        return result

    def report(self, call: Call, result: Result) -> None:
        earlier = self._journal.steps.get(call.slot)
        jobs, ended = earlier.jobs if earlier else (), earlier and earlier.ended
        attempts = earlier.attempts if earlier else 0
        if result.id and result.id not in jobs:
            jobs, attempts = (*jobs, result.id)[-_JOBS_LISTED:], attempts + result.attempts
        elif call.step.on and not ended:
            attempts += result.attempts
        self.show(
            call,
            state=result.status,
            reason=why(result),
            exit_code=result.exit_code,
            jobs=jobs,
            attempts=attempts,
            ended=ended or time.time(),
        )

    def show(self, call: Call, **changes: Any) -> None:
        record = self._journal.steps.get(call.slot) or StepRecord(
            id=call.step.id,
            phase=call.phase,
            item=call.item,
            slot=call.slot,
            command=call.action.command.text,
        )
        self._journal.show(structs.replace(record, **changes))

    def _earlier_result(self, call: Call) -> Task[Result | None]:
        earlier = self._journal.steps.get(call.slot)
        if not (self.remote and call.step.on and earlier and earlier.began):
            return self._journal.earlier_result(call.slot)
        request = Request("true", key=self._key_on_host(call))
        is_rescue = call.phase is not Phase.STEP
        result = yield from self.remote.job(call.host or "", request, is_rescue, may_start=False)
        return None if result.status is Status.SKIPPED else result

    def _key_on_host(self, call: Call) -> str:
        """With the run's start, since other workspaces and senders may use the same key."""
        return f"{self._journal.job_key(call.slot)}@{self._journal.run.began:.6f}"

    def _settled(self, call: Call, result: Result) -> Task[Result | None]:
        """None if it is to run again."""
        if is_out_of_reach(call, result):
            return result
        done = yield from self.was_done(call, result)
        if done:
            reason = f"{SETTLED}, resolved by done_if"
            return structs.replace(result, status=Status.OK, exit_code=0, reason=reason, hint="")
        forced = self.retry_failed_undo and result.status is Status.CANCELLED
        return None if done is False or call.action.repeatable or forced else result

    def _tries(self, call: Call, may_start: Callable[[], bool]) -> Task[Result]:
        poll, key = call.action.poll, self._journal.job_key(call.slot)
        deadline = time.monotonic() + (poll.within if poll else 0)
        while True:
            result = yield from self._job(call, key)
            if not poll or result.status not in (Status.FAILED, Status.TIMEOUT):
                return result
            if (left := deadline - time.monotonic()) <= 0 or not may_start():
                return result
            earlier = self._journal.steps[call.slot]
            jobs = (*earlier.jobs, *filter(None, [result.id]))[-_JOBS_LISTED:]
            self.show(call, jobs=jobs, attempts=earlier.attempts + 1, reason=why(result))
            yield min(poll.every, left)
            if not may_start():
                return result

    def _job(self, call: Call, key: str | None) -> Task[Result]:
        journal, host = self._journal, self._host
        try:
            on = call.host
            request, objection = (
                self._clearance.cleared(call) if on is None else (call.request(None), "")
            )
        except ReachError as error:
            return Result(command="", status=Status.ERROR, reason=error.message, hint=error.hint)
        # `perform` has decided that it may run again, so it takes the key from its earlier try.
        again = call.slot in journal.steps
        if key:
            self._show_start(call, request)
        lane = self.main if key and call.phase is Phase.STEP else self.rescue
        journal.flush(durable=on is not None)
        if on is not None:
            assert self.remote
            key = self._key_on_host(call) if key else os.urandom(16).hex()
            request = structs.replace(request, key=key, batch=journal.run.key)
            return (yield from self.remote.job(on, request, lane is self.rescue, again=again))
        request = structs.replace(
            request,
            key=key,
            batch=journal.run.key,
            repeatable=again,
            retry_failed=again,
            locks=tuple(name for name in request.locks if name not in self.held),
            keeps=self.keeps,
        )
        job = host.coordinator.submit(host.caller, request, screen=False, lane=lane)
        self._submitted.add(job)
        yield job
        self._submitted.discard(job)
        if job.cancelled():
            return Result(command="", status=Status.SKIPPED, reason="the run had stopped")
        result = job.result()
        if objection and result.status is Status.NEEDS_APPROVAL:
            result.reason = conceal(objection, job.secrets)
            result.hint = "ask for it with needs:, or allow it in the policy"
        return result

    def _show_start(self, call: Call, request: Request) -> None:
        command = conceal(request.command, self._host.caller.secrets(request))
        text = call.action.command.text if isinstance(command, str) else spelled(command)
        earlier = self._journal.steps.get(call.slot)
        began = (earlier and earlier.began) or time.time()
        self.show(call, state=Status.RUNNING, command=text, began=began, ended=None, reason="")


def why(result: Result) -> str:
    if result.ok and not result.reason.startswith(SETTLED):
        return ""
    if result.status is not Status.FAILED or not result.exit_code or SETTLED in result.reason:
        return result.reason
    last_words = result.stderr.strip().rpartition("\n")[2]
    return f"exit {result.exit_code}" + f": {visible(shortened(last_words, 300))}" * bool(
        last_words
    )
