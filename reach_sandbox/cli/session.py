"""A coordinator for the length of one command, with signals turned into a graceful stop."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from reach_sandbox.caller import Caller
from reach_sandbox.cli.ambient import make_caller
from reach_sandbox.coordinator import Coordinator
from reach_sandbox.state import State

_LAST_WORDS = 5
"""Seconds from the second signal until we leave, even if nobody reads our output."""


class Session:
    def __init__(self, coordinator: Coordinator, caller: Caller) -> None:
        self.coordinator, self.caller = coordinator, caller
        self.signalled: int | None = None
        self.on_stop: Callable[[], None] = lambda: None

    def catch_signals(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._stop)

    def _stop(self, number: int, _: FrameType | None) -> None:
        again = self.signalled is not None
        self.signalled = self.signalled or number
        self.coordinator.stop(at_once=again)
        self.on_stop()
        if again:
            signal.alarm(_LAST_WORDS)


@contextmanager
def open_session(
    policy: str | None, workspace: str | None, workers: int | None
) -> Iterator[Session]:
    state = State.find(os.environ)
    # First, so that the workers start up while the policy loads.
    coordinator = Coordinator(state, workers)
    try:
        yield Session(coordinator, make_caller(policy, workspace, state))
    finally:
        coordinator.stop()
        coordinator.close()
