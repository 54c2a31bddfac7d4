"""One warm coordinator, and one loop that tends the duties around it."""

import os
import select
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from reach_sandbox.caller import Caller
from reach_sandbox.coordinator import Coordinator
from reach_sandbox.errors import ReachError
from reach_sandbox.state import State

_LONGEST_SLEEP = 30.0
"""So that a duty notices soon when the clock was set, or the machine slept."""
_AFTER_AN_ERROR = 5.0
_NO_BOUND = 1 << 30
"""Each client and each duty bounds its own queue, so that none can make another wait."""


class Duty(Protocol):
    """Its methods are called from the loop alone, and do not wait for a job."""

    def tend(self) -> float | None:
        """Do what is due. Returns the seconds until more is."""

    def reload(self) -> None:
        """Read its files again. Where one is broken, what it held stays in force."""

    def close(self) -> None:
        """The coordinator has stopped its jobs, and still takes new ones, for a rollback."""


class Service:
    def __init__(
        self, state: State, make_caller: Callable[[], Caller], log: Callable[..., None]
    ) -> None:
        self.state, self.log, self._make_caller = state, log, make_caller
        self.signalled: int | None = None
        self.duties: list[Duty] = []
        self._must_reload = False
        self._bell = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)
        self.caller = make_caller()
        """For what the service starts by itself."""
        self.coordinator = Coordinator(state, max_queued=_NO_BOUND, keeps_warm=True)
        self._ledger = os.stat(state.ledger)

    def has_lost_ledger(self) -> bool:
        """What we wrote to one that was removed or replaced, nobody would ever read."""
        try:
            return not os.path.samestat(os.stat(self.state.ledger), self._ledger)
        except FileNotFoundError:
            return True

    def wake(self) -> None:
        """From any thread."""
        os.eventfd_write(self._bell, 1)

    def run(self, greeting: str) -> None:
        """Until a signal says stop."""
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._note)
        poller = select.poll()
        poller.register(self._bell, select.POLLIN)
        self.log(greeting)  # only now, since SIGHUP would have killed us
        _tell_systemd("READY=1")
        try:
            while self.signalled is None and not self.coordinator.has_failed:
                if self.has_lost_ledger():
                    raise ReachError(
                        f"the ledger {self.state.ledger} was removed or replaced under the service",
                        "start it again with: reach serve",
                    )
                if self._must_reload:
                    self._reload()
                pauses = [pause for pause in map(self._tend, self.duties) if pause is not None]
                if poller.poll(1000 * max(min([_LONGEST_SLEEP, *pauses]), 0)):
                    os.eventfd_read(self._bell)
        finally:
            _tell_systemd("STOPPING=1")
            self.close()

    def close(self) -> None:
        while self.duties:
            self.duties.pop(0).close()
        self.coordinator.stop()
        self.coordinator.close()

    def _note(self, number: int, _: object) -> None:
        if number == signal.SIGHUP:
            self._must_reload = True
        elif self.signalled:
            self.coordinator.stop(at_once=True)
        else:
            self.signalled = number
        self.wake()

    def _tend(self, duty: Duty) -> float | None:
        """A full disk or a locked ledger may pass, and the other duties go on meanwhile."""
        try:
            return duty.tend()
        except (ReachError, OSError) as error:
            self.log(*str(error).split("\n  "))
            return _AFTER_AN_ERROR

    def _reload(self) -> None:
        self._must_reload = False
        for reload in (self._reload_policy, *(duty.reload for duty in self.duties)):
            try:
                reload()
            except ReachError as error:
                self.log(f"the old one stays in force: {error.message}", error.hint)
        self.log("reloaded")

    def _reload_policy(self) -> None:
        self.caller = self._make_caller()


def _tell_systemd(news: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.sendto(news.encode(), f"\0{address[1:]}" if address[0] == "@" else address)
