"""The course of a run that may start: its steps, their rollback, and on_failure."""

from collections.abc import Callable
from typing import Any, NamedTuple

from reach_sandbox.concealing import conceal
from reach_sandbox.result import Result, Status
from reach_sandbox.runbooks.actions import why
from reach_sandbox.runbooks.calls import Call
from reach_sandbox.runbooks.model import Runbook
from reach_sandbox.runbooks.record import Outcome, Phase
from reach_sandbox.runbooks.remote import is_out_of_reach
from reach_sandbox.runbooks.tasks import Task
from reach_sandbox.runbooks.values import not_run
from reach_sandbox.runbooks.walk import Tools, Walk


class Trouble(NamedTuple):
    step: str
    status: str
    reason: str
    hint: str = ""

    @classmethod
    def of(cls, call: Call, result: Result) -> Trouble:
        return cls(call.slot, str(result.status), why(result), result.hint)

    def __str__(self) -> str:
        return f"{self.step}: {self.reason}" if self.step else self.reason


class Ending(NamedTuple):
    outcome: Outcome
    reason: str = ""
    hint: str = ""


class Course:
    def __init__(
        self,
        tools: Tools,
        runbook: Runbook,
        params: dict[str, object],
        is_aborted: Callable[[], bool],
    ) -> None:
        self._tools, self._runbook, self._is_aborted = tools, runbook, is_aborted
        self._journal, self._actions = tools.journal, tools.actions
        self._scope: dict[str, Any] = {
            "params": params,
            "run": {"key": self._journal.run.key, "name": runbook.name},
            "steps": {step.id: not_run(step) for step in (*runbook.steps, *runbook.on_failure)},
        }
        if fleet := tools.clearance.plan.fleet:
            self._scope["labels"] = fleet.labels
        stored = self._journal.notes.get("failure")
        self._failure = Trouble(*stored) if stored else None
        """Once there is one, the run only goes backwards."""
        self._unknown: Trouble | None = None
        self._walk = Walk(tools, self._scope, lambda: not self._failure, self._on_trouble)
        self._is_past_steps = False
        self._ending = Ending(Outcome.FINISHED)

    def stop(self) -> None:
        """The decision is stored before any job hears of it."""
        if not self._is_past_steps:
            running = (s.slot for s in self._journal.steps.values() if s.state is Status.RUNNING)
            self._fail(Trouble(next(running, ""), str(Status.CANCELLED), "stopped on request"))

    def run_steps(self) -> Ending:
        """With their rollback, if it comes to that."""
        self._walk.start(self._runbook.steps, Phase.STEP)
        self._run_tasks()
        self._is_past_steps = True
        if self._failure and not self._actions.has_lost_track:
            self._tools.tasks.spawn(self._roll_back(self._failure))
            self._run_tasks()
        elif self._unknown:
            self._ending = Ending(Outcome.UNKNOWN, str(self._unknown), self._unknown.hint)
        return self._ending

    def run_alerts(self) -> Ending:
        """One that fails holds back no other, and does not change the outcome."""
        ending, trouble = self._ending, self._failure or self._unknown
        if trouble is None or ending.outcome is Outcome.INTERRUPTED:
            return ending
        self._scope["failure"] = {**trouble._asdict(), "outcome": str(ending.outcome)}
        failed: list[Trouble] = []
        alerts = Walk(
            self._tools,
            self._scope,
            lambda: not self._is_aborted(),
            lambda call, result: failed.append(Trouble.of(call, result)),
        )
        alerts.start(self._runbook.on_failure, Phase.ON_FAILURE, f"@{ending.outcome}")
        self._run_tasks()
        if self._runbook.on_failure and self._is_aborted():
            return Ending(Outcome.INTERRUPTED, ending.reason)
        return ending._replace(reason="; ".join([ending.reason, *map(str, failed)]))

    def _run_tasks(self) -> None:
        self._tools.tasks.run(self._journal.flush)

    def _on_trouble(self, call: Call, result: Result) -> None:
        if result.status is Status.UNKNOWN:
            self._unknown = self._unknown or Trouble.of(call, result)
            self._walk.is_paused = True
        else:
            self._fail(Trouble.of(call, result))

    def _fail(self, trouble: Trouble) -> None:
        if self._failure is None:
            stored = self._journal.note("failure", conceal([*trouble], self._journal.secrets))
            self._failure = Trouble(*stored)
            self._journal.flush()
            self._actions.withdraw_queued()
            self._tools.tasks.wake_sleepers()

    def _roll_back(self, failure: Trouble) -> Task[None]:
        self._ending = yield from self._undo_all(failure)
        if self._is_aborted() and self._walk.undoable:
            self._ending = Ending(Outcome.INTERRUPTED, f"{failure}; the rollback was cut short")

    def _undo_all(self, failure: Trouble) -> Task[Ending]:
        turns, remarks, chosen = self._journal.notes, [str(failure)], []
        taken = sorted(self._walk.undoable, key=lambda each: -turns[f"turn:{each[0].slot}"])
        # Every probe is asked first, before an undo changes what it would see.
        for call, result in taken:
            done = yield from self._is_to_be_undone(call, result)
            if done:
                chosen.append(call)
            elif done is None and result.status is Status.UNKNOWN:
                reason = f"{failure}; {Trouble.of(call, result)}"
                return Ending(Outcome.UNKNOWN, reason, result.hint)
            elif done is None:
                remarks.append(f"{call.slot} did not finish, so it was not undone")
        for undo in (undo for call in chosen for undo in call.undos()):
            result = yield from self._actions.perform(undo, lambda: not self._is_aborted())
            if not result.ok:
                is_unknown = result.status is Status.UNKNOWN
                outcome = Outcome.UNKNOWN if is_unknown else Outcome.ROLLBACK_FAILED
                return Ending(outcome, f"{failure}; then {Trouble.of(undo, result)}", result.hint)
        outcome = Outcome.ROLLED_BACK if chosen else Outcome.FAILED
        return Ending(outcome, "; ".join(remarks), failure.hint)

    def _is_to_be_undone(self, call: Call, result: Result) -> Task[bool | None]:
        """None if it may have had part of its effect. Undoing what never was can lose data."""
        if result.status in (Status.OK, Status.FAILED):
            return result.ok or None
        if is_out_of_reach(call, result):
            return None
        if (name := f"undo:{call.slot}") in self._journal.notes:
            return True
        done = yield from self._actions.was_done(call, result)
        if done or (done is None and call.action.repeatable):
            return self._journal.note(name, True)
        return done
