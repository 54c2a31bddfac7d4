"""The Celery worker beside a host's service."""

import os
from collections.abc import Callable
from typing import get_args

from celery.signals import worker_ready

from reach_sandbox.caller import Caller
from reach_sandbox.errors import ReachError
from reach_sandbox.fleet import transport
from reach_sandbox.fleet.members import load_member
from reach_sandbox.fleet.messages import Message, Reply, Verb
from reach_sandbox.fleet.signing import sign, verify
from reach_sandbox.ledger.history import History
from reach_sandbox.service.fleet_host import FleetHost
from reach_sandbox.state import State


class FleetWorker:
    def __init__(
        self, path: str, state: State, caller_for: Callable[[str], Caller], log: Callable[..., None]
    ) -> None:
        self._member, self._stamp = load_member("host", path), _stamp(path)
        self._history, self._caller_for, self._log = History(state), caller_for, log
        self._app = transport.make_app(self._member.broker)

    def run(self) -> None:
        def task(envelope: object = None) -> None:
            self._handle(envelope)

        name = self._member.name
        for verb in get_args(Verb.__value__):
            self._app.task(name=transport.task_name(verb), lazy=False, shared=False)(task)
        worker_ready.connect(lambda **_: self._log(f"{name} is listening"), weak=False)
        self._app.Worker(
            hostname=name,
            queues=[transport.queue_of(name)],
            pool="solo",  # one message at a time, in their order
            concurrency=1,
            loglevel="WARNING",
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()

    def _handle(self, envelope: object) -> None:
        try:
            self._notice_edit()
            sender, message = verify(self._member, envelope, Message)
            if not message.reply_to.startswith(transport.REPLIES):
                raise ReachError("it names no queue for replies")
        except (ReachError, OSError) as error:  # a stranger gets no reply
            return self._log(f"refused a message: {error}")
        try:
            reply = FleetHost(self._member, self._history, self._caller_for).answer(sender, message)
        except ReachError as error:
            self._log(f"refused a message from {sender}: {error.message}", error.hint)
            reply = Reply(id=message.id, refusal=f"it refused a message: {error.message}")
        return transport.send_reply(self._app, message.reply_to, sign(self._member, reply))

    def _notice_edit(self) -> None:
        """A sender that is taken out of the file is out at once."""
        if (stamp := _stamp(self._member.path)) != self._stamp:
            self._member, self._stamp = load_member("host", self._member.path), stamp


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_ino, status.st_ctime_ns
