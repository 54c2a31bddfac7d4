"""An approver that waits for `reach approve` or `reach reject`."""

import json
import time
from collections.abc import Callable
from contextlib import closing

import msgspec
from msgspec import structs

from reach_sandbox.coordinator import Coordinator
from reach_sandbox.ledger import approvals
from reach_sandbox.ledger.database import Database
from reach_sandbox.questions import Question

_LOOK_EVERY = 0.1


class Parking:
    def __init__(
        self,
        coordinator: Coordinator,
        within: float,
        interrupted: Callable[[], bool],
        announce: Callable[[str, Question], None],
    ) -> None:
        """`announce` gets the name to approve."""
        self._coordinator, self._within = coordinator, within
        self._interrupted, self._announce = interrupted, announce

    def __call__(self, question: Question) -> bool:
        if self._interrupted():
            return False
        expires = time.time() + self._within
        with closing(Database(self._coordinator.state)) as database:
            with database.transaction(durable=False):
                name = approvals.park(database, encode(question), expires, self._coordinator.name)
            try:
                self._announce(name, question)
                while time.time() < expires and not self._interrupted():
                    if approvals.is_answered(database, name):
                        break
                    time.sleep(_LOOK_EVERY)
            finally:
                agreed = approvals.take(database, name)
        return agreed


def encode(question: Question) -> str:
    """Whoever answers from afar can say only yes or no."""
    plain = structs.replace(question, always="", saves_to=None, previewable=False)
    return json.dumps(msgspec.to_builtins(plain))


def decode(stored: str) -> Question:
    return msgspec.convert(json.loads(stored), Question)
