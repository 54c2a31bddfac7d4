"""A batch over a group of hosts. A job's host is on disk before it is sent, and never changes."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

from reach_sandbox.fleet.messages import MAX_GROUP, HostResult
from reach_sandbox.fleet.rollout import Dispatch, not_sent
from reach_sandbox.fleet.sender import Sender
from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.rows import blob
from reach_sandbox.request import Request
from reach_sandbox.result import Status

_LEAST_GROUP = 4
_SHARES = 4
"""A host gets this part of its share of the rest, so that a slow one holds up little at the end."""
_PLACE = "SELECT host FROM placements WHERE sender = ? AND key = ?"


class Spread(Dispatch):
    def __init__(self, sender: Sender, database: Database) -> None:
        super().__init__(sender)
        self._database, self._load = database, Counter[str]()
        self.absent: dict[str, str] = {}
        """Hosts that take no more, and why."""

    def run(self, hosts: Sequence[str], requests: Sequence[Request]) -> Iterator[list[HostResult]]:
        greetings = {host: self._sender.greet(host) for host in hosts}
        for greeting in greetings.values():
            greeting.add_done_callback(self._arrivals.put)
        free, placed = self._sort_out(requests)
        for host, own in placed.items():
            if host in self._sender.member.peers:
                self._send(host, own)
                self._load[host] += len(own)
            else:
                reason = f"it was sent to {host}, which is no longer in the fleet"
                yield [not_sent(host, each, Status.UNKNOWN, reason) for each in own]
        while True:
            answered = {host: each.result() for host, each in greetings.items() if each.done()}
            self.absent |= {host: each.refusal for host, each in answered.items() if each.refusal}
            present = len(hosts) - len(self.absent.keys() & greetings.keys())
            for host in answered.keys() - self.absent.keys():
                self._top_up(host, free, present)
            if not self._under_way and (self.is_stopped or not free or not present):
                break
            yield (results := self._next_results())
            for result in results:
                self._load[result.host] -= 1
                if result.is_offline:
                    self.absent[result.host] = result.reason
        reason = "stopped on request" if self.is_stopped else "no host is there to take it"
        yield [not_sent("", each, Status.SKIPPED, reason) for each in free]

    def _sort_out(
        self, requests: Sequence[Request]
    ) -> tuple[deque[Request], dict[str, list[Request]]]:
        free, placed = deque[Request](), dict[str, list[Request]]()
        with self._database.snapshot():
            for request in requests:
                host = self._host_of(request)
                (placed.setdefault(host, []) if host else free).append(request)
        return free, placed

    def _top_up(self, host: str, free: deque[Request], hosts: int) -> None:
        size = min(max(len(free) // (_SHARES * hosts), _LEAST_GROUP), MAX_GROUP)
        if self.is_stopped or not free or self._load[host] > size // 2:
            return
        groups: dict[str, list[Request]] = {}
        with self._database.transaction(durable=True):
            for request in (free.popleft() for _ in range(min(size, len(free)))):
                if not request.dry_run:
                    values = (self._sender.member.name, blob(request.key), host)
                    self._database.execute(
                        "INSERT OR IGNORE INTO placements VALUES (?, ?, ?)", values
                    )
                # Another run of this batch may have placed it first.
                groups.setdefault(self._host_of(request) or host, []).append(request)
        for each, group in groups.items():
            self._send(each, group)
            self._load[each] += len(group)

    def _host_of(self, request: Request) -> str | None:
        row = self._database.execute(
            _PLACE, (self._sender.member.name, blob(request.key))
        ).fetchone()
        return row["host"] if row else None
