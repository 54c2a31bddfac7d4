"""One turn of one agent, on a thread of its own: from its locks to its record."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from reach_sandbox.agents.desk import Desk
from reach_sandbox.agents.record import FAILURES, TROUBLE, Outcome, Standing, Turn
from reach_sandbox.agents.store import Store
from reach_sandbox.agents.work import do_work, resume_run
from reach_sandbox.errors import ReachError
from reach_sandbox.pool.locks import LockFiles
from reach_sandbox.runbooks.model import Action
from reach_sandbox.runbooks.run_lock import RunLock
from reach_sandbox.units import format_duration

_LOOK_EVERY = 0.02
_TRY_AGAIN = 60.0


class Shift:
    def __init__(self, desk: Desk, is_tick: bool, on_end: Callable[[], None]) -> None:
        self.desk, self._agent, self.is_tick = desk, desk.agent, is_tick
        self.began, self.has_ended = time.monotonic(), False
        self.turns: list[Turn] = []
        """Its own, and those that it has posted."""
        self.rest = 0.0
        """Seconds until the mail that it left is worth another look."""
        threading.Thread(target=self._work, args=(on_end,), name=self._agent.name).start()

    def _work(self, on_end: Callable[[], None]) -> None:
        try:
            with ExitStack() as stack:
                self._take_turn(stack)
        except Exception as error:  # the ledger, as a rule; the other agents go on
            self.turns = [unrecorded(self._agent.name, Outcome.FAILED, *_explained(error))]
            self.rest = _TRY_AGAIN
        self.has_ended = True
        on_end()

    def _take_turn(self, stack: ExitStack) -> None:
        desk, name = self.desk, self._agent.name
        state, config = desk.host.coordinator.state, desk.roster.config
        desk.store = store = stack.enter_context(closing(Store(state, config.identity)))
        own = stack.enter_context(closing(RunLock(state, config.space, name)))
        locks = LockFiles(state.locks, self._agent.locks)
        stack.callback(locks.release)
        if self.is_tick and not own.take():
            self.turns = [unrecorded(name, Outcome.BUSY, "another process is running it")]
            return
        if not self._wait_for(own.take):
            return
        desk.keeps, standing = (own.fd,), store.standing(name)
        if (cut_off := store.in_progress(name)) and not cut_off.run:
            self._settle(cut_off, standing)
        cooling = standing.cooldown_left(self._agent.cooldown, time.time())
        if turn := cut_off if cut_off and cut_off.run else self._next_turn(cooling):
            desk.turn = turn
            try:
                self._decide_and_act(locks, cooling)
            except Exception as error:
                turn.end_as(Outcome.FAILED, *_explained(error))
            if desk.stopping.is_set() and turn.outcome is Outcome.FAILED:
                turn.end_as(Outcome.CANCELLED, turn.reason)
            self._finish(standing, self._may_go_back(turn.outcome))
        elif store.waiting(name):
            self.rest = cooling

    def _next_turn(self, cooling: float) -> Turn | None:
        store, name = self.desk.store, self._agent.name
        tick = Turn(agent=name, arrived=time.time()) if self.is_tick else None
        if turn := tick or store.next_mail(name, letters=not cooling):
            turn.outcome, turn.version = Outcome.PROCESSING, str(self._agent.version)
            with store.database.transaction(durable=False):
                store.save(turn)
        return turn

    def _settle(self, turn: Turn, standing: Standing) -> None:
        """Its process was killed. It is taken again only if that cannot double an effect."""
        self.desk.turn, work = turn, self._agent.work
        again = not turn.began or (isinstance(work, Action) and work.repeatable)
        turn.end_as(Outcome.SKIPPED if again else Outcome.UNKNOWN, "reach was killed in this turn")
        turn.began = None
        self._finish(standing, again)

    def _decide_and_act(self, locks: LockFiles, cooling: float) -> None:
        desk, agent, turn = self.desk, self._agent, self.desk.turn
        if not turn.run and (ending := self._reason_to_pass(cooling)):
            return turn.end_as(*ending)
        if agent.if_busy == "skip" and self.is_tick and (taken := locks.take()):
            return turn.end_as(Outcome.BUSY, f"the lock {taken} is taken")
        if not self._wait_for(lambda: locks.take() is None):
            outcome = Outcome.PROCESSING if turn.run else Outcome.CANCELLED
            return turn.end_as(outcome, "stopped while it waited for a lock")
        desk.keeps = (*desk.keeps, *locks.fds)
        if resume_run(desk):
            return None
        # Only now, since whoever held the lock may have changed the answer.
        if agent.when and not desk.holds(agent.when):
            return turn.end_as(Outcome.SKIPPED, f"not so: {agent.when.text}")
        do_work(desk, may_execute=not cooling)
        if turn.outcome is Outcome.COOLING_DOWN:
            turn.reason = _left(cooling)
        return None

    def _reason_to_pass(self, cooling: float) -> tuple[Outcome, str] | None:
        desk, agent, message = self.desk, self._agent, self.desk.turn.message
        for name in () if message else agent.dependencies:
            if name not in desk.roster.agents:
                return Outcome.BLOCKED, f"it depends on {name}, which is disabled"
            if (outcome := desk.store.standing(name).outcome) in TROUBLE:
                return Outcome.BLOCKED, f"it depends on {name}, which ended as {outcome}"
        if cooling and (message or not agent.code):  # a class still takes its state for others
            return Outcome.COOLING_DOWN, _left(cooling)
        if message and message.event:
            conditions = [each.condition for each in agent.triggers if each.event == message.event]
            if not any(each is None or desk.holds(each) for each in conditions):
                texts = " or ".join(each.text for each in conditions if each)
                return Outcome.SKIPPED, f"not so: {texts or 'it has that trigger'}"
        return None

    def _may_go_back(self, outcome: Outcome) -> bool:
        """A message that may itself be what was refused would hold up all those behind it."""
        if self.desk.has_acted:
            return False
        if outcome is Outcome.REFUSED:
            return not self._agent.fills_in_message
        return outcome in (Outcome.UNHEALTHY, Outcome.CANCELLED)

    def _finish(self, standing: Standing, keeps_message: bool) -> None:
        store, turn = self.desk.store, self.desk.turn
        self.turns.append(turn)
        if turn.outcome is Outcome.PROCESSING:
            return
        turn.ended = time.time()
        goes_back = keeps_message and turn.message
        # Only its first setback is told, or two that watch each other would never stop.
        is_news = not (goes_back and turn.setbacks and turn.outcome in FAILURES)
        with store.database.transaction(durable=True):
            if goes_back:
                store.save(turn.requeued())
                turn.id, self.rest = None, _TRY_AGAIN * (turn.outcome in TROUBLE)
            store.save(turn)
            standing.count(turn)
            store.keep(turn.agent, "standing", standing)
            if is_news:
                self.turns += self.desk.deliver()

    def _wait_for(self, succeeds: Callable[[], bool]) -> bool:
        while not succeeds():
            if self.desk.stopping.wait(_LOOK_EVERY):
                return False
        return True


def unrecorded(agent: str, outcome: Outcome, reason: str, hint: str = "") -> Turn:
    now = time.time()
    return Turn(agent=agent, outcome=outcome, reason=reason, hint=hint, arrived=now, ended=now)


def _explained(error: Exception) -> tuple[str, str]:
    if isinstance(error, ReachError):
        return error.message, error.hint
    return f"{type(error).__name__}: {error}", ""


def _left(cooling: float) -> str:
    return f"for another {format_duration(cooling)}"
