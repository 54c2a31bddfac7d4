"""A line and a host's ledger, with the test as the broker between them."""

import os
import time
from contextlib import closing

import pytest

from reach_sandbox.caller import Caller
from reach_sandbox.errors import ReachError
from reach_sandbox.fleet.line import Line, Ticket
from reach_sandbox.fleet.members import Member, check_broker
from reach_sandbox.fleet.messages import Order, Reply
from reach_sandbox.ledger.history import History
from reach_sandbox.result import Status
from reach_sandbox.service.fleet_host import FleetHost
from reach_sandbox.state import State
from world import wait_until


@pytest.fixture
def answer(world):
    state, top = State(str(world.home / "state")), str(world.workspace)
    caller = Caller(None, top, state, os.environ, top, subject="ops")
    with closing(History(state)) as history:
        host = FleetHost(Member("a.host.yaml", "a", b"", "", {}), history, lambda _: caller)
        yield lambda message: host.answer("ops", message)


def unanswered(command):
    """A line that has sent the command, its ticket, that message, and its repeat."""
    line, ticket = Line("a", "reach.reply.x", patience=30), Ticket(Order(command, "key"))
    line.add(ticket)
    line.hear(Reply(id=line.next_message().id, serving=True))
    first, later = line.next_message(), time.monotonic() + 11
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: later)
        return line, ticket, first, line.next_message()


def test_a_late_reply_counts(answer):
    line, ticket, first, _ = unanswered("true")
    line.hear(answer(first))
    assert ticket.job is not None


def test_after_a_lost_reply_the_job_is_found_and_not_sent_again(answer):
    line, ticket, first, repeat = unanswered("true")
    (queued,) = answer(first).results
    line.hear(answer(repeat))
    assert ticket.job == queued.id and not wait_until(line.next_message).orders


def test_a_lost_refusal_is_not_mistaken_for_the_job_that_has_the_key(answer):
    answer(unanswered("echo other")[2])
    line, ticket, first, repeat = unanswered("true")
    answer(first)
    line.hear(answer(repeat))
    line.hear(answer(line.next_message()))
    assert ticket.result(0).status is Status.ERROR and "key" in ticket.result().reason


def test_a_job_reported_as_not_started_cannot_arrive_afterwards(answer):
    line, ticket, first, repeat = unanswered("true")
    ticket.is_stopped = True
    line.hear(answer(repeat))
    assert ticket.result(0).status is Status.SKIPPED
    with pytest.raises(ReachError, match="replay"):
        answer(first)


@pytest.mark.parametrize("url", ["amqp://h:port//", "redis://h/x", "redis://:se/cret@h/0"])
def test_a_broken_broker_url_is_refused_without_showing_it(url):
    with pytest.raises(ReachError) as caught:
        check_broker(url)
    assert "'se'" not in str(caught.value) and "cret" not in str(caught.value)
