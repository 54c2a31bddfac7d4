"""One run of a runbook: its key, its approval and its locks."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing

from msgspec import structs

from reach_sandbox.concealing import conceal
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger.history import Filter, History
from reach_sandbox.ledger.owners import recover
from reach_sandbox.pool.locks import LockFiles
from reach_sandbox.request import IfBusy, Request
from reach_sandbox.result import UNFINISHED
from reach_sandbox.runbooks import resuming
from reach_sandbox.runbooks.actions import Actions
from reach_sandbox.runbooks.clearance import Clearance
from reach_sandbox.runbooks.course import Course, Ending
from reach_sandbox.runbooks.host import Host
from reach_sandbox.runbooks.journal import Journal, Observer
from reach_sandbox.runbooks.model import Runbook
from reach_sandbox.runbooks.params import bind
from reach_sandbox.runbooks.planning import Plan
from reach_sandbox.runbooks.record import FINAL, Outcome, RunRecord
from reach_sandbox.runbooks.remote import Remote
from reach_sandbox.runbooks.run_lock import RunLock
from reach_sandbox.runbooks.store import load_run
from reach_sandbox.runbooks.tasks import Task, Tasks, in_thread
from reach_sandbox.runbooks.walk import Tools

__all__ = ["Host", "Run"]

_LOOK_EVERY = 0.02


class _NotStartedError(Exception):
    def __init__(self, outcome: Outcome, reason: str, hint: str = "") -> None:
        self.ending = Ending(outcome, reason, hint)


class Run:
    if_busy: IfBusy = "wait"
    """When its key or one of its locks is taken."""
    retry_failed = False
    """Run an undo again that has failed."""
    held: tuple[str, ...] = ()
    keeps: tuple[int, ...] = ()
    """The names and descriptors of locks that the caller holds for this run."""

    def __init__(
        self,
        host: Host,
        runbook: Runbook,
        given_params: Mapping[str, object],
        key: str | None = None,
        observe: Observer | None = None,
    ) -> None:
        self.runbook, self.params = runbook, bind(runbook.params, given_params)
        stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
        self.key = f"{runbook.name}-{stamp}-{os.urandom(3).hex()}" if key is None else key
        try:
            Request("true", batch=self.key)
        except ReachError:
            raise ReachError("a run's key must be text of 1 to 256 characters") from None
        self.observe = observe
        self.on_wait: Callable[[str], None] = lambda obstacle: None
        self._host, self._tasks = host, Tasks()
        self._is_stopped = self._is_aborted = False
        self._under_way: tuple[Course, Actions] | None = None

    @classmethod
    def resume(
        cls,
        host: Host,
        key: str,
        observe: Observer | None = None,
        given_params: Mapping[str, object] | None = None,
    ) -> Run:
        """`given_params` are those that held a secret, and so were not stored."""
        return cls(host, *resuming.recall(host, key, given_params or {}), key, observe)

    def stop(self, at_once: bool = False) -> None:
        """Cancel the steps and roll back, or `at_once` kill whatever runs. It does not wait."""
        self._is_stopped = True
        self._is_aborted |= at_once
        self._tasks.post(self._heed_stop)

    def execute(self) -> RunRecord:
        state, workspace = self._host.coordinator.state, self._host.caller.key_space
        run = RunRecord(
            key=self.key, name=self.runbook.name, workspace=workspace, began=time.time()
        )
        with (
            closing(History(state)) as history,
            closing(RunLock(state, workspace, self.key)) as lock,
        ):
            try:
                self._wait_for(lambda: None if lock.take() else "another process has this run")
            except _NotStartedError as error:
                run.outcome, run.reason, run.hint = error.ending
                return run
            return self._with_key(history, run, lock)

    def _with_key(self, history: History, run: RunRecord, lock: RunLock) -> RunRecord:
        host, identity = self._host, resuming.identity(self.runbook, self.params)
        row = resuming.earlier_run(history.database, run, identity)
        if row is not None:
            with history.database.explained():
                run = load_run(history.database, row)
            if run.outcome in FINAL:
                return structs.replace(run, replayed=True)
        directory = resuming.source_of(row).directory if row else host.caller.cwd
        plan = Plan(host.caller, self.runbook, self.params, self.key).judge(directory)
        journal = Journal(history, run, self.observe)
        journal.secrets = plan.secrets
        if row:
            journal.reopen(row["id"])
        else:
            run.params = conceal(self.params, plan.secrets)
            journal.begin(identity, resuming.source(self.runbook, self.params, plan, directory))
        clearance = Clearance(host, plan)
        actions = Actions(host, journal, clearance)
        tools = Tools(self._tasks, journal, actions, clearance, directory)
        locks = LockFiles(host.coordinator.state.locks, {*self.runbook.locks} - {*self.held})
        with ExitStack() as stack:
            stack.callback(locks.release)
            if plan.fleet:
                actions.remote = stack.enter_context(closing(Remote(plan.fleet)))
            try:
                if row:
                    self._wait_for(lambda: self._unsettled_job(history))
                self._clear(tools)
                self._wait_for(lambda: (name := locks.take()) and f"the lock {name} is taken")
                if clearance.has_expired:
                    raise _NotStartedError(Outcome.REFUSED, "its approval expired while it waited")
            except _NotStartedError as error:
                if row is None:
                    return journal.set_outcome(*error.ending)
                run.outcome = error.ending.outcome
                run.reason, run.hint = conceal(error.ending[1:], plan.secrets)
                return run  # what is stored stays as it is, to be resumed
            for lane in (actions.main, actions.rescue):
                stack.callback(host.coordinator.drain, lane)  # before any lock is let go
            return self._go(tools, lock, locks)

    def _go(self, tools: Tools, lock: RunLock, locks: LockFiles) -> RunRecord:
        actions, coordinator = tools.actions, self._host.coordinator
        actions.held = (*self.held, *self.runbook.locks)
        actions.keeps = (*self.keeps, lock.fd, *locks.fds)
        actions.retry_failed_undo = self.retry_failed
        tools.journal.set_outcome(Outcome.RUNNING)
        course = Course(
            tools, self.runbook, self.params, lambda: self._is_aborted or coordinator.stopping
        )
        self._under_way = course, actions
        course.run_steps()
        locks.release()
        actions.held, actions.keeps = self.held, (*self.keeps, lock.fd)
        return tools.journal.set_outcome(*course.run_alerts())

    def _heed_stop(self) -> None:
        if self._under_way:
            course, actions = self._under_way
            course.stop()
            if actions.remote:
                actions.remote.stop(self._is_aborted)
            self._host.coordinator.stop(self._is_aborted, actions.main)
            if self._is_aborted:
                self._host.coordinator.stop(True, actions.rescue)
                self._tasks.wake_sleepers()

    def _clear(self, tools: Tools) -> None:
        """Refuses now whatever would be refused halfway."""
        entries = list(resuming.still_to_come(tools.clearance.plan, tools.journal))
        try:
            asked = tools.clearance.to_ask(entries)
        except ReachError as error:
            raise _NotStartedError(Outcome.REFUSED, error.message, error.hint) from None
        for call in (entry.call for entry in entries if self._host.approver is None):
            if call.action is call.step.action and resuming.awaits_a_person(call, tools.journal):
                reason = f"{call.step.id} asks a person, and nobody is here to approve it"
                raise _NotStartedError(Outcome.REFUSED, reason, "use a terminal, or --on-ask wait")

        def ask() -> Task[None]:
            purpose = f"the runbook {self.runbook.name}"
            if not (
                yield from in_thread(
                    lambda: tools.clearance.ask(asked, purpose), lambda: self._is_stopped
                )
            ):
                raise _NotStartedError(Outcome.REFUSED, "it was not approved")

        if asked:
            self._tasks.spawn(ask())
            self._tasks.run(lambda: None)

    def _unsettled_job(self, history: History) -> str | None:
        """The workers of a killed process take a moment to follow it."""
        recover(history.database)
        only = Filter([*UNFINISHED], batch=self.key, workspace=self._host.caller.key_space)
        return next((f"job {job.result.id} still runs" for job in history.latest(1, only)), None)

    def _wait_for(self, find_obstacle: Callable[[], str | None]) -> None:
        told = None
        while not self._is_stopped and (obstacle := find_obstacle()):
            if self.if_busy == "skip":
                raise _NotStartedError(Outcome.BUSY, obstacle)
            if obstacle != told:
                self.on_wait(told := obstacle)
            time.sleep(_LOOK_EVERY)
        if self._is_stopped:
            raise _NotStartedError(Outcome.BUSY, "stopped before it started")
