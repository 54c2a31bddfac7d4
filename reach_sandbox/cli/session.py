"""A coordinator for the length of one command, with signals turned into a graceful stop."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from types import FrameType

from reach_sandbox.caller import Caller
from reach_sandbox.cli import prompt
from reach_sandbox.cli.ambient import make_caller
from reach_sandbox.cli.terminal import Terminal
from reach_sandbox.coordinator import Coordinator
from reach_sandbox.questions import Answer, Asker, Question
from reach_sandbox.request import Request
from reach_sandbox.state import State

_LAST_WORDS = 5
"""Seconds from the second signal until we leave, even if nobody reads our output."""


class Session:
    def __init__(self, coordinator: Coordinator, caller: Caller) -> None:
        self.coordinator, self.caller = coordinator, caller
        self.signalled: int | None = None
        self.screen = threading.Lock()
        """Held while a question is open, so that no output scrolls it away or poses as it."""
        self.on_stop: Callable[[], None] = lambda: None

    def interrupted(self) -> bool:
        return self.signalled is not None

    def terminal(self) -> Terminal | None:
        return Terminal.open(self.interrupted)

    def ask(self, requests: Sequence[Request], offer_preview: bool = False) -> Sequence[Request]:
        """Ask the user about those that need it, if there is a user."""
        if (terminal := self.terminal()) is None:
            return requests
        with closing(terminal):
            asker = Asker(self.caller, self.coordinator.state, partial(self._prompt, terminal))
            return asker.ask(requests, offer_preview)

    def _prompt(self, terminal: Terminal, question: Question) -> Answer:
        with self.screen:
            return prompt.ask(terminal, question)

    def catch_signals(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._stop)

    def _stop(self, number: int, _: FrameType | None) -> None:
        again = self.interrupted()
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
