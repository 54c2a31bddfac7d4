"""An action at its place in a run, and the request that it makes."""

import json
import os
import re
from collections.abc import Iterator

from msgspec import Struct, structs

from reach_sandbox.request import Request
from reach_sandbox.runbooks.model import Action, Step
from reach_sandbox.runbooks.record import Phase
from reach_sandbox.runbooks.references import Scope

_OUTCOME = re.compile(r"@\w+")
_ITEM_NUMBER = re.compile(r"\.\d+")


class Call(Struct, frozen=True):
    step: Step
    phase: Phase
    slot: str
    """`ID`, then `@OUTCOME` in on_failure, `.N` for an item, `.undoN` and `.done_if`."""
    action: Action
    scope: Scope

    @property
    def item(self) -> str | None:
        if "item" not in self.scope:
            return None
        item = self.scope["item"]
        return item if isinstance(item, str) else json.dumps(item, ensure_ascii=False, default=dict)

    @property
    def host(self) -> str | None:
        return self.step.on.fill(self.scope) if self.step.on else None

    def for_item(self, number: int, item: object) -> Call:
        scope = {**self.scope, "item": item}
        return structs.replace(self, slot=f"{self.slot}.{number}", scope=scope)

    def undos(self) -> Iterator[Call]:
        for number, action in enumerate(self.step.undo, 1):
            yield Call(self.step, Phase.UNDO, f"{self.slot}.undo{number}", action, self.scope)

    def probe(self) -> Call | None:
        if (action := self.action.done_if) is None:
            return None
        return structs.replace(self, slot=f"{self.slot}.done_if", action=action)

    def slots_in_plan(self) -> tuple[str, str]:
        """A plan knows no outcome, and not always the items."""
        slot = _OUTCOME.sub("", self.slot)
        return slot, _ITEM_NUMBER.sub(".*", slot)

    def request(self, directory: str | None) -> Request:
        return request_of(self.action, self.scope, None if self.step.on else directory)


def request_of(action: Action, scope: Scope, directory: str | None) -> Request:
    """`directory` is where the run began, unless that is the caller's own."""
    filled = action.command.fill(scope)
    limits = action.limits
    if action.poll and limits.timeout is None:  # one try that hangs must not outlast the poll
        limits = structs.replace(limits, timeout=action.poll.within)
    return Request(
        filled.command,
        cwd=os.path.join(directory, filled.cwd or "") if directory else filled.cwd,
        env=filled.env,
        locks=action.locks,
        limits=limits,
        retry=action.retry,
        needs=action.needs,
    )
