"""The talk with one host, a message at a time. It does no I/O.

A message that gets no reply is repeated as a question that starts nothing, and the first reply to
any of them counts. Only what the host says it has not got is sent again.
"""

import os
import time
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import islice
from typing import Any

from msgspec import structs

from reach_sandbox.fleet.messages import LIFE, MAX_GROUP, HostResult, Message, Order, Reply, Verb
from reach_sandbox.result import UNFINISHED, Result, Status

_FIRST_LOOK, _LONGEST_LOOK = 0.005, 0.5
_LARGEST_GROUP = 1 << 20
_ASKED_TOGETHER = 4096


class Ticket(Future[HostResult]):
    def __init__(self, order: Order, may_start: bool = True) -> None:
        """Without `may_start`, it only follows the job that has this key, if there is one."""
        super().__init__()
        self.order, self.may_start, self.is_stopped = order, may_start, False
        self.job: int | None = None
        self.set_running_or_notify_cancel()


@dataclass
class _Open:
    """A message that awaits its reply."""

    message: Message
    tickets: list[Ticket]
    said_at: float
    ids: set[str]
    """Its own, and those of its repeats."""


class Line:
    def __init__(self, host: str, reply_to: str, patience: float) -> None:
        self.host, self._reply_to, self._patience = host, reply_to, patience
        self.greeting: Future[Reply] = Future()
        """A reply with a refusal if the host is not there for us."""
        self.trouble = ""
        """The last reason for its silence."""
        self._unsent: deque[Ticket] = deque()
        self._to_find: deque[Ticket] = deque()
        self._awaited: dict[int, list[Ticket]] = {}
        self._to_cancel: set[int] = set()
        self._open: _Open | None = None
        self._heard = time.monotonic()
        self._pause, self._next_look = _FIRST_LOOK, 0.0

    @property
    def is_idle(self) -> bool:
        has_work = self._open or self._unsent or self._to_find or self._awaited
        return self.greeting.done() and not has_work

    def add(self, ticket: Ticket) -> None:
        if self.is_idle:  # it may have gone, or come back
            self._heard, self.greeting = time.monotonic(), Future()
        (self._unsent if ticket.may_start else self._to_find).append(ticket)

    def stop(self, tickets: set[Ticket]) -> None:
        for ticket in [each for each in self._unsent if each in tickets]:
            self._unsent.remove(ticket)
            self._end_as(ticket, Status.SKIPPED, "stopped before it was sent")
        self._to_cancel |= {job for job, waiting in self._awaited.items() if tickets & {*waiting}}

    def next_message(self) -> Message | None:
        now = time.monotonic()
        if not self.is_idle and now > self._heard + self._patience:
            self._give_up(self.trouble or f"it did not answer for {self._patience:g}s")
        if self._open and now > self._open.said_at + self._patience / 3:
            return _repeat(self._open)
        if self._open or self.is_idle:
            return None
        if not self.greeting.done():
            return self._say("status", [])
        if self._to_cancel:
            return self._say("cancel", [], jobs=tuple(self._to_cancel))
        jobs = tuple(islice(self._awaited, _ASKED_TOGETHER))
        if tickets := _take(self._to_find):
            return self._say("status", tickets, keys=tuple(each.order.key for each in tickets))
        if tickets := _take(self._unsent):
            return self._say("submit", tickets, orders=tuple(t.order for t in tickets), jobs=jobs)
        return self._say("status", [], jobs=jobs) if now >= self._next_look else None

    def hear(self, reply: Reply) -> None:
        if not self._open or reply.id not in self._open.ids:
            return
        message, tickets = self._open.message, self._open.tickets
        self.trouble = reply.refusal or "its service is not running" * (not reply.serving)
        if self.trouble and not self.greeting.done():
            self._give_up(self.trouble)
        if reply.refusal or self._open is None:
            return
        self._open = None
        if reply.serving:
            self._heard = time.monotonic()
        if not self.greeting.done():
            self.greeting.set_result(reply)
        if message.verb == "cancel":
            self._to_cancel -= set(message.jobs)
        for ticket, result in zip(tickets, reply.results, strict=True):
            self._place(ticket, result)
        for job, result in reply.ended.items():
            for ticket in self._awaited.pop(int(job), ()):
                gone = Result(command="", status=Status.UNKNOWN, reason="its record is gone")
                self._end(ticket, result or gone)
        self._pause = _FIRST_LOOK if tickets else min(self._pause * 1.3, _LONGEST_LOOK)
        if reply.ended:
            self._pause = max(_FIRST_LOOK, min(self._pause, len(self._awaited) / 4000))
        self._next_look = time.monotonic() + self._pause

    def _place(self, ticket: Ticket, result: Result | None) -> None:
        if result is None and (ticket.is_stopped or not ticket.may_start):
            self._end_as(ticket, Status.SKIPPED, "it did not start")
        elif result is None:
            self._unsent.append(ticket)
        elif result.status in UNFINISHED and result.id:
            ticket.job = result.id
            self._awaited.setdefault(result.id, []).append(ticket)
            self._to_cancel |= {result.id} if ticket.is_stopped else set()
        else:
            self._end(ticket, result)

    def _say(self, verb: Verb, tickets: list[Ticket], **content: Any) -> Message:
        content.update(id=os.urandom(16).hex(), host=self.host, reply_to=self._reply_to)
        message = Message(verb=verb, expires=time.time() + LIFE, **content)
        self._open = _Open(message, tickets, time.monotonic(), {message.id})
        return message

    def _give_up(self, cause: str) -> None:
        reason = f"{self.host} is offline: {cause}"
        sent = [*self._to_find, *(self._open.tickets if self._open else ())]
        sent += (ticket for waiting in self._awaited.values() for ticket in waiting)
        unsent, self._open = list(self._unsent), None
        self._unsent, self._to_find, self._awaited, self._to_cancel = deque(), deque(), {}, set()
        if not self.greeting.done():
            self.greeting.set_result(Reply(id="", refusal=reason))
        for ticket in unsent:
            self._end_as(ticket, Status.ERROR, f"{reason}; nothing was sent to it")
        for ticket in sent:
            hint = "it may have run, or may yet: ask again with the same key or name"
            self._end_as(ticket, Status.UNKNOWN, reason, hint)

    def _end_as(self, ticket: Ticket, status: Status, reason: str, hint: str = "") -> None:
        result = Result(id=ticket.job, command="", status=status, reason=reason, hint=hint)
        self._end(ticket, result)

    def _end(self, ticket: Ticket, result: Result) -> None:
        """Its paths are the host's, and must never be opened here."""
        fields = structs.asdict(result)
        fields.update(key=ticket.order.key, command=result.command or ticket.order.command)
        fields.update(stdout_path=None, stderr_path=None)
        ticket.set_result(HostResult(host=self.host, **fields))


def _repeat(unanswered: _Open) -> Message:
    first = unanswered.message
    again = structs.replace(first, id=os.urandom(16).hex(), expires=time.time() + LIFE)
    unanswered.ids.add(again.id)
    unanswered.said_at = time.monotonic()
    if first.orders:
        return structs.replace(again, verb="status", repeats=(first.id, first.expires))
    return again


def _take(tickets: deque[Ticket]) -> list[Ticket]:
    group: list[Ticket] = []
    size = 0
    while tickets and len(group) < MAX_GROUP and size < _LARGEST_GROUP:
        group.append(ticket := tickets.popleft())
        size += len(str((ticket.order.command, ticket.order.env)))
    return group
