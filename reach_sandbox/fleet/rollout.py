"""One request on each of several hosts, a few at a time."""

from collections import deque
from collections.abc import Iterator, Sequence
from queue import SimpleQueue

from reach_sandbox.fleet.line import Ticket
from reach_sandbox.fleet.messages import HostResult
from reach_sandbox.fleet.sender import Sender
from reach_sandbox.request import Request
from reach_sandbox.result import WELL, Status


class Dispatch:
    """Keeps track of what is under way."""

    def __init__(self, sender: Sender) -> None:
        self._sender, self.is_stopped = sender, False
        self._under_way: set[Ticket] = set()
        self._arrivals: SimpleQueue[object] = SimpleQueue()

    def stop(self) -> None:
        self.is_stopped = True
        self._sender.stop(list(self._under_way))
        self._arrivals.put(None)  # it may be waiting for nothing but a silent host's greeting

    def _send(self, host: str, requests: Sequence[Request]) -> None:
        tickets = self._sender.submit(host, requests)
        self._under_way.update(tickets)
        for ticket in tickets:
            ticket.add_done_callback(self._arrivals.put)
        if self.is_stopped:
            self._sender.stop(tickets)

    def _next_results(self) -> list[HostResult]:
        arrivals = [self._arrivals.get()]
        while not self._arrivals.empty():
            arrivals.append(self._arrivals.get())
        tickets = [each for each in arrivals if isinstance(each, Ticket)]
        self._under_way.difference_update(tickets)
        return [ticket.result() for ticket in tickets]


class Rollout(Dispatch):
    def run(
        self, hosts: Sequence[str], request: Request, at_once: int, max_failures: int | None
    ) -> Iterator[list[HostResult]]:
        """Bursts of results. After so many failures, those under way finish and no other starts."""
        waiting, failures = deque(hosts), 0
        while True:
            may_go_on = not self.is_stopped and (max_failures is None or failures < max_failures)
            while may_go_on and waiting and len(self._under_way) < at_once:
                self._send(waiting.popleft(), [request])
            if not self._under_way:
                break
            yield (results := self._next_results())
            failures += sum(result.status not in WELL for result in results)
        reason = "stopped on request" if self.is_stopped else f"{failures} had failed before it"
        yield [not_sent(host, request, Status.SKIPPED, reason) for host in waiting]


def not_sent(host: str, request: Request, status: Status, reason: str) -> HostResult:
    key, command = request.key, request.command
    return HostResult(host=host, key=key, command=command, status=status, reason=reason)
