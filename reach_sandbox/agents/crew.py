"""Starts the turns that are due, each after those of its dependencies."""

import time
from collections.abc import Callable, Iterable

from reach_sandbox.agents.desk import Desk
from reach_sandbox.agents.model import Agent
from reach_sandbox.agents.record import Outcome, Turn
from reach_sandbox.agents.registry import Roster
from reach_sandbox.agents.shift import Shift, unrecorded
from reach_sandbox.agents.store import Store
from reach_sandbox.pool.width import default_width
from reach_sandbox.result import Result
from reach_sandbox.runbooks.engine import Host
from reach_sandbox.runbooks.run_lock import is_live
from reach_sandbox.state import State

Report = Callable[[Turn, Result | None], None]

_HEAD_START = 0.25
"""Turns start a few at a time, to share warm cells. One that takes longer holds back no other."""


class Crew:
    """Its methods are for one thread, but for `stop`. `wake` asks that thread to call `tend`."""

    def __init__(
        self,
        state: State,
        roster: Roster,
        make_host: Callable[[], Host],
        report: Report,
        wake: Callable[[], None],
    ) -> None:
        self._state, self._make_host, self._report, self._wake = state, make_host, report, wake
        self.store = Store(state, roster.config.identity)
        self._shifts: dict[str, Shift] = {}
        self._due: set[str] = set()
        self._resting: dict[str, tuple[int, float]] = {}
        """The newest message that an agent has left, and when to look at it again."""
        self._newest: dict[str, int] = {}
        self._attended: set[str] = set()
        """Whose mail is ours to handle: the chosen, and whom their messages have reached."""
        self._is_stopping = False
        self.follow(roster)

    def follow(self, roster: Roster) -> None:
        """A turn that has begun goes on as it was."""
        self.roster = roster
        self._due &= roster.agents.keys()
        self._attended |= {agent.name for agent in roster.chosen}
        self._resting.clear()

    @property
    def is_idle(self) -> bool:
        return not (self._shifts or self._due)

    def tick(self, agents: Iterable[Agent]) -> None:
        """One that is handling a message takes its tick after that."""
        for agent in agents:
            if (shift := self._shifts.get(agent.name)) and shift.is_tick and not shift.has_ended:
                self._report(unrecorded(agent.name, Outcome.BUSY, "its last turn goes on"), None)
            else:
                self._due.add(agent.name)

    def tend(self) -> float | None:
        """Returns the seconds until there is more to do, unless `wake` comes first."""
        for name, shift in list(self._shifts.items()):
            if shift.has_ended:
                self._collect(name, shift)
        if self._is_stopping:
            self._due.clear()
            return None
        mail = self._with_mail()
        for name, agent in self.roster.agents.items():
            if name in self._shifts or not (name in self._due or name in mail):
                continue
            if any(each in self._shifts or each in self._due for each in agent.dependencies):
                continue
            young = time.monotonic() - _HEAD_START
            starting = [shift.began for shift in self._shifts.values() if shift.began > young]
            if len(starting) >= default_width():
                return min(starting) - young
            self._start(agent, mail.get(name, 0))
        return None

    def stop(self, at_once: bool = False) -> None:
        self._is_stopping = True
        for shift in list(self._shifts.values()):
            shift.desk.stop(at_once)
        self._wake()

    def close(self) -> None:
        self.store.close()

    def _with_mail(self) -> dict[str, int]:
        """Or with a turn that a killed process has left. For each, its newest message."""
        found: dict[str, int] = {}
        space = self.roster.config.space
        for (name, outcome), newest in self.store.unfinished().items():
            left, until = self._resting.get(name, (0, 0.0))
            if name not in self._attended or (newest <= left and time.monotonic() < until):
                continue
            if outcome == Outcome.QUEUED or not is_live(self._state, space, name):
                found[name] = max(found.get(name, 0), newest)
        return found

    def _start(self, agent: Agent, newest: int) -> None:
        name, is_tick = agent.name, agent.name in self._due
        self._due.discard(name)
        self._newest[name] = newest
        self._shifts[name] = Shift(Desk(self._make_host(), self.roster, agent), is_tick, self._wake)
        if self._is_stopping:  # a signal has come in between
            self._shifts[name].desk.stop()

    def _collect(self, name: str, shift: Shift) -> None:
        del self._shifts[name]
        if shift.rest:
            self._resting[name] = self._newest[name], time.monotonic() + shift.rest
        for turn in shift.turns:
            if turn.outcome is Outcome.QUEUED:
                self._attended.add(turn.agent)
            else:
                self._report(turn, shift.desk.main_result if turn.jobs else None)
            if turn.outcome is Outcome.BUSY:
                self._pass_over_dependents(name)

    def _pass_over_dependents(self, busy: str) -> None:
        """Of one that was busy elsewhere, since its state is not this round's."""
        for name, agent in self.roster.agents.items():
            if name in self._due and busy in agent.dependencies:
                self._due.remove(name)
                self._report(unrecorded(name, Outcome.BUSY, f"it depends on {busy}"), None)
                self._pass_over_dependents(name)
