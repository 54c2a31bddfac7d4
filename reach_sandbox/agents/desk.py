"""What one turn has to work with: its jobs, its upstream, and what it will post."""

import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import structs

from reach_sandbox.agents.load_values import NAME
from reach_sandbox.agents.model import Agent
from reach_sandbox.agents.record import FAILURES, Message, Outcome, Turn
from reach_sandbox.agents.registry import Roster
from reach_sandbox.agents.store import MAX_MAIL, MAX_PRIORITY, Store
from reach_sandbox.errors import ReachError
from reach_sandbox.job import Job
from reach_sandbox.pool.lane import Lane
from reach_sandbox.questions import Asker
from reach_sandbox.readings import sensors
from reach_sandbox.request import Request
from reach_sandbox.result import Result
from reach_sandbox.runbooks.conditions import Condition
from reach_sandbox.runbooks.engine import Host, Run

_JOBS_LISTED = 100


class Desk:
    store: Store
    turn: Turn

    def __init__(self, host: Host, roster: Roster, agent: Agent) -> None:
        self.host, self.roster, self.agent = host, roster, agent
        self.stopping = threading.Event()
        self.keeps: tuple[int, ...] = ()
        self.has_acted = False
        """Until it has, a message can go back to the mailbox."""
        self.main_result: Result | None = None
        self._under_way: set[Job | Run] = set()
        self._posts: list[tuple[str | None, Message]] = []

    def stop(self, at_once: bool = False) -> None:
        self.stopping.set()
        for each in list(self._under_way):
            each.stop(at_once)

    def track(self, work: Job | Run) -> None:
        self._under_way.add(work)
        if self.stopping.is_set():
            work.stop()

    def begin(self) -> None:
        """The intent of its first job takes this to the disk."""
        self.turn.began = time.time()
        with self.store.database.transaction(durable=False):
            self.store.save(self.turn)

    def submit(self, request: Request, may_use_consent: bool = True) -> Job:
        host = self.host
        locks = tuple(name for name in request.locks if name not in self.agent.locks)
        request = structs.replace(request, locks=locks, keeps=self.keeps)
        if may_use_consent:
            request = structs.replace(request, consent=host.consent)
        if host.approver:
            asker = Asker(host.caller, host.coordinator.state, host.approver, host.approval_life)
            (request,) = asker.ask([request])
        # In a lane of its own, so that no job waits for one that hangs.
        job = host.coordinator.submit(host.caller, request, screen=False, lane=Lane(1))
        self.track(job)
        return job

    def result_of(self, job: Job) -> Result:
        result = job.result()
        self._under_way.discard(job)
        self.turn.jobs = [*self.turn.jobs, *filter(None, [result.id])][-_JOBS_LISTED:]
        return result

    def upstream(self, name: str) -> Any:
        if (full := self.agent.full(name)) not in self.agent.dependencies:
            raise ReachError(f"{name[:80]} is not a dependency of {self.agent.name}")
        standing = self.store.standing(full)
        if standing.state is None or full not in self.roster.agents:
            raise ReachError(f"{full} has no state", standing.reason)
        return standing.state

    def scope(self) -> dict[str, object]:
        scope: dict[str, object] = {"upstream": _Upstream(self)}
        if message := self.turn.message:
            parts = [part for part in (message.state, message.data) if isinstance(part, dict)]
            scope["state"] = {name: value for part in parts for name, value in part.items()}
            scope["message"] = structs.asdict(message)
        return scope

    def holds(self, condition: Condition) -> bool:
        readings = sensors.read(condition.wishes, self.host.caller.cwd, self.stopping.is_set)
        return condition.holds({**self.scope(), "host": readings})

    def emit(self, event: str, data: object, priority: int) -> None:
        if not NAME.fullmatch(event) or "/" in event:
            raise ReachError(f"{event[:80]!r} cannot name an event")
        if abs(priority) > MAX_PRIORITY:
            raise ReachError(f"a priority is at most {MAX_PRIORITY:,} either way")
        self._hold(None, self._message(self.agent.full(event), data, priority))

    def send(self, name: str, data: object, priority: int) -> None:
        addressee = self.roster.addressee(self.agent.full(name)).name
        self.store.check_delivery(addressee, message := self._message(None, data, priority))
        self._hold(addressee, message)

    def deliver(self) -> list[Turn]:
        """Within the transaction that ends the turn, however it ended."""
        turn, posts = self.turn, self._posts
        if turn.outcome is Outcome.EXECUTED:
            posts.append((None, self._message(f"{turn.agent}.done", turn.result, 0)))
        elif turn.outcome in FAILURES:
            trouble = {"outcome": turn.outcome, "reason": turn.reason}
            posts.append((None, self._message(f"{turn.agent}.failed", trouble, 0)))
        self._posts = []
        return [
            self.store.post(name, structs.replace(message, state=turn.state))
            for addressee, message in posts
            for name in ([addressee] if addressee else self.roster.listeners(message.event))
        ]

    def _message(self, event: str | None, data: object, priority: int) -> Message:
        name, cause = self.agent.name, self.turn.message
        path = (*(cause.path if cause else ()), name)
        return Message(event=event, sender=name, data=data, priority=priority, path=path)

    def _hold(self, addressee: str | None, message: Message) -> None:
        if len(self._posts) >= MAX_MAIL:
            raise ReachError(f"a turn can emit and send at most {MAX_MAIL} messages")
        self._posts.append((addressee, message))


class _Upstream(Mapping[str, object]):
    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def __getitem__(self, name: str) -> object:
        return self._desk.upstream(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._desk.agent.dependencies)

    def __len__(self) -> int:
        return len(self._desk.agent.dependencies)
