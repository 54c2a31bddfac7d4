"""Sends requests to hosts, and gives their results as futures."""

import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from queue import SimpleQueue

from reach_sandbox.errors import ReachError, require_extra
from reach_sandbox.fleet.line import Line, Ticket
from reach_sandbox.fleet.members import Member
from reach_sandbox.fleet.messages import Order, Reply
from reach_sandbox.request import Request
lazy from reach_sandbox.fleet.signing import sign, verify
lazy from reach_sandbox.fleet.transport import Channel

PATIENCE = 15.0
_LOOK_EVERY = 0.005
_AFTER_AN_ERROR = 0.2


class Sender:
    """Safe from any thread. Other threads only leave errands, and one thread acts."""

    def __init__(self, member: Member, patience: float = PATIENCE) -> None:
        """A host that is silent for `patience` seconds counts as offline."""
        require_extra("celery", "fleet")
        self.member, self._patience = member, patience
        self._channel = Channel(member.broker)
        self._lines: dict[str, Line] = {}
        self._errands: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._unfinished: set[Future[object]] = set()
        self._thread = threading.Thread(target=self._serve, name="reach-fleet", daemon=True)
        self._thread.start()

    def greet(self, host: str) -> Future[Reply]:
        greeting: Future[Reply] = self._tracked(Future())

        def pass_on(done: Future[Reply]) -> None:
            greeting.set_result(done.result())

        self._errands.put(lambda: self._line(host).greeting.add_done_callback(pass_on))
        return greeting

    def submit(
        self, host: str, requests: Iterable[Request], may_start: bool = True, again: bool = False
    ) -> list[Ticket]:
        self.member.choose([host])
        tickets = [Ticket(Order.of(request, again), may_start) for request in requests]
        self._errands.put(partial(self._add, host, tickets))
        return tickets

    def stop(self, tickets: Iterable[Ticket]) -> None:
        """Their results follow. Safe in a signal handler."""
        stopped = set(tickets)
        for ticket in stopped:
            ticket.is_stopped = True
        self._errands.put(partial(self._stop, stopped))

    def close(self) -> None:
        """Jobs that are under way go on, on their hosts."""
        self._errands.put(None)
        self._thread.join()

    def _add(self, host: str, tickets: list[Ticket]) -> None:
        for ticket in tickets:
            self._line(host).add(self._tracked(ticket))

    def _stop(self, tickets: set[Ticket]) -> None:
        for line in self._lines.values():
            line.stop(tickets)

    def _tracked[F: Future](self, future: F) -> F:  # type: ignore[type-arg]
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def _line(self, host: str) -> Line:
        if host not in self._lines:
            self._lines[host] = Line(host, self._channel.reply_to, self._patience)
        return self._lines[host]

    def _serve(self) -> None:
        try:
            with closing(self._channel):
                while self._run_errands():
                    self._exchange()
        except Exception as error:  # our own failure must not leave anyone waiting
            while True:
                for future in list(self._unfinished):
                    future.set_exception(error)
                if (errand := self._errands.get()) is None:
                    return
                errand()

    def _run_errands(self) -> bool:
        while not self._errands.empty() or all(line.is_idle for line in self._lines.values()):
            if (errand := self._errands.get()) is None:
                return False
            errand()
        return True

    def _exchange(self) -> None:
        messages = [message for line in self._lines.values() if (message := line.next_message())]
        try:
            for message in messages:
                self._channel.send(message.host, message.verb, sign(self.member, message))
            for _ in self._lines:  # so that looking at every line is not paid for each reply
                if not (envelopes := self._channel.receive(_LOOK_EVERY)):
                    break
                for envelope in envelopes:
                    self._hear(envelope)
        except ReachError as error:
            for line in self._lines.values():
                line.trouble = error.message
            time.sleep(_AFTER_AN_ERROR)

    def _hear(self, envelope: object) -> None:
        with suppress(ReachError):  # what no host of ours has signed was never said
            host, reply = verify(self.member, envelope, Reply)
            if host in self._lines:
                self._lines[host].hear(reply)
