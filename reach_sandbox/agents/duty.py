"""The duty that gives agents their ticks, and follows their file as it changes."""

import os
import time
from collections.abc import Callable, Iterator

from msgspec import structs

from reach_sandbox.agenda import Timing, take_turn
from reach_sandbox.agents.crew import Crew, Report
from reach_sandbox.agents.model import Agent
from reach_sandbox.agents.record import TROUBLE, Turn
from reach_sandbox.agents.registry import Roster
from reach_sandbox.caller import Caller
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger import progress
from reach_sandbox.result import Result
from reach_sandbox.runbooks.engine import Host
from reach_sandbox.service.exposition import Metric, Sample
from reach_sandbox.service.loop import Service

_LOOK_EVERY = 1.0
"""For mail from other processes, and for an edit."""
_WHILE_CLOSING = 0.02
_ERROR = Metric("reach_agent_error", "1 if the agent's last turn went wrong.")
_MAIL = Metric("reach_agent_mailbox", "Messages that wait for the agent.")
_SUCCESS = Metric("reach_agent_last_success_timestamp_seconds", "0 before the first success.")


class Agents:
    def __init__(
        self,
        service: Service,
        load: Callable[[], Roster],
        make_host: Callable[[], Host],
        report: Report,
    ) -> None:
        self._service, self._load, self._make_host = service, load, make_host
        self._report = report
        self._crew = Crew(service.state, load(), self._host, self._tell, service.wake)
        self._loaded = self._last_seen = self._stamp()
        self._next_look = 0.0
        self._keeping: tuple[object, Caller] | None = None
        self._seen: dict[str, int] = {}
        """For each agent, the moment up to which its slots are dealt with."""

    def tend(self) -> float:
        if time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + _LOOK_EVERY
            self._notice_edit()
            now = time.time()
            chosen = self._crew.roster.chosen
            self._crew.tick([agent for agent in chosen if agent.ticks and self._is_due(agent, now)])
        return min(self._crew.tend() or _LOOK_EVERY, self._next_look - time.monotonic())

    def reload(self) -> None:
        self._loaded = self._last_seen = before = self._stamp()
        roster = self._load()
        if roster.config.identity != self._crew.roster.config.identity:
            raise ReachError("the agents file has another name: or place", "restart to take it up")
        self._crew.follow(roster)
        self._loaded = {path: before.get(path, stamp) for path, stamp in self._stamp().items()}
        self._seen = {name: seen for name, seen in self._seen.items() if name in roster.agents}

    def close(self) -> None:
        """Waits for the turns and their rollbacks, unless a second signal cuts them short."""
        self._crew.stop()
        while self._crew.tend() or not self._crew.is_idle:
            if self._service.coordinator.stopping:
                self._crew.stop(at_once=True)
            time.sleep(_WHILE_CLOSING)
        self._crew.close()

    def measure(self) -> Iterator[Sample]:
        for name in self._crew.roster.agents:
            standing = self._crew.store.standing(name)
            yield _ERROR(standing.outcome in TROUBLE, agent=name)
            yield _MAIL(self._crew.store.waiting(name), agent=name)
            yield _SUCCESS(standing.succeeded or 0, agent=name)

    def _tell(self, turn: Turn, result: Result | None) -> None:
        """A log on a full disk must not hold up the agents: one of them may be there for that."""
        try:
            self._report(turn, result)
        except OSError as error:
            self._service.log(f"cannot report the turn of {turn.agent}: {error.strerror}")

    def _host(self) -> Host:
        host, files = self._make_host(), self._crew.roster.config.files
        if not self._keeping or self._keeping[0] != (host.caller, files):
            self._keeping = (host.caller, files), host.caller.keeping(files)
        return structs.replace(host, caller=self._keeping[1])

    def _is_due(self, agent: Agent, now: float) -> bool:
        config = self._crew.roster.config
        if agent.schedule is None:  # its first tick comes at once
            seen = self._seen.get(agent.name, int(now) - config.interval.seconds)
            turn = take_turn(Timing(cadence=config.interval), seen, now)
            self._seen[agent.name] = turn.seen
            return turn.runs
        place = (self._crew.store.database, config.space, agent.name)
        stored = progress.load(*place)
        seen = stored.seen if stored and stored.cadence == str(agent.schedule) else int(now)
        turn = take_turn(Timing(cadence=agent.schedule), seen, now)
        if (reached := progress.Progress(str(agent.schedule), turn.seen, 0)) != stored:
            progress.save(*place, reached)
        return turn.runs

    def _notice_edit(self) -> None:
        """Only once it has stopped changing: half a file can be valid, and lack a condition."""
        stamp, before = self._stamp(), self._last_seen
        self._last_seen = stamp
        if stamp == before != self._loaded:
            try:
                self.reload()
            except ReachError as error:
                self._service.log(f"the old one stays in force: {error.message}", error.hint)
            else:
                self._service.log(f"reloaded {self._crew.roster.config.path}")

    def _stamp(self) -> dict[str, object]:
        return {path: _version_of(path) for path in self._crew.roster.config.documents}


def _version_of(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
