"""One command's share of a coordinator, with signals turned into a graceful stop."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from reach_sandbox.caller import Caller
from reach_sandbox.cli import prompt
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import SessionFlags
from reach_sandbox.cli.terminal import Terminal
from reach_sandbox.coordinator import Coordinator
from reach_sandbox.job import Job
from reach_sandbox.pool.lane import Lane
from reach_sandbox.preview.view import sweep
from reach_sandbox.questions import Answer, Approver, Asker, Question
from reach_sandbox.request import Request
lazy from reach_sandbox.parking import Parking


class Session:
    def __init__(
        self, coordinator: Coordinator, lane: Lane[Job], caller: Caller, flags: SessionFlags
    ) -> None:
        self.coordinator, self.lane, self.caller = coordinator, lane, caller
        self._on_ask, self._ambient = flags.on_ask, ambient()
        self.approval_life = flags.approval_life()
        self.signalled: int | None = None
        self.screen = threading.Lock()
        """Held while a question is open, so that no output scrolls it away or poses as it."""
        self.on_stop: Callable[[bool], None] = lambda at_once: None

    def submit(self, request: Request) -> Job:
        return self.coordinator.submit(self.caller, request, lane=self.lane)

    def interrupted(self) -> bool:
        return self.signalled is not None or self._ambient.has_left()

    def terminal(self) -> Terminal | None:
        return None if self._on_ask == "refuse" else Terminal.open(self.interrupted)

    @contextmanager
    def approver(self) -> Iterator[Approver | None]:
        """None if there is nobody to ask."""
        if self._on_ask == "wait":
            within = self.approval_life or 0
            yield Parking(self.coordinator, within, self.interrupted, prompt.announce)
        elif terminal := self.terminal():
            with closing(terminal):
                yield partial(self._prompt, terminal)
        else:
            yield None

    def ask(self, requests: Sequence[Request], offer_preview: bool = False) -> Sequence[Request]:
        with self.approver() as approver:
            if approver is None:
                return requests
            asker = Asker(self.caller, self.coordinator.state, approver, self.approval_life)
            return asker.ask(requests, offer_preview)

    def _prompt(self, terminal: Terminal, question: Question) -> Answer:
        with self.screen:
            return prompt.ask(terminal, question)

    def catch_signals(self) -> None:
        self._ambient.on_stop_signal(self._stop)

    def _stop(self, number: int) -> None:
        again = self.interrupted()
        self.signalled = self.signalled or number
        self.coordinator.stop(at_once=again, lane=self.lane)
        self.on_stop(again)


@contextmanager
def open_session(
    flags: SessionFlags, workers: int | None, make_caller: Callable[[], Caller] | None = None
) -> Iterator[Session]:
    here = ambient()
    lane: Lane[Job] = Lane(workers)
    with ExitStack() as stack:
        if here.backlog:
            coordinator = here.backlog.coordinator
            sweep(coordinator.state)
            stack.callback(coordinator.drain, lane)
        else:
            # Before the policy, so that the workers start up while that loads.
            coordinator = stack.enter_context(closing(Coordinator(here.state, workers)))
            stack.callback(coordinator.stop)
        caller = make_caller() if make_caller else here.caller(flags.policy, flags.workspace)
        yield Session(coordinator, lane, caller, flags)
