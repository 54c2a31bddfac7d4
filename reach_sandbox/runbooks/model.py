"""A runbook as it was written, checked and not yet filled in."""

from typing import Literal

from msgspec import Struct

from reach_sandbox.policy.model import Grant, Limits
from reach_sandbox.policy.rules import Origin
from reach_sandbox.request import Retry
from reach_sandbox.runbooks.conditions import Condition
from reach_sandbox.runbooks.params import Param
from reach_sandbox.runbooks.schedule import Schedule
from reach_sandbox.runbooks.templates import CommandTemplate, Template


class Poll(Struct, frozen=True):
    """Run again after each pause, until it succeeds or the time is up."""

    every: float
    within: float


class Action(Struct, frozen=True, kw_only=True):
    """One command: a step's own, one that undoes it, or its probe."""

    origin: Origin
    command: CommandTemplate
    """With its variables and directory."""
    needs: Grant = Grant()
    limits: Limits = Limits()
    locks: tuple[str, ...] = ()
    retry: Retry = Retry()
    poll: Poll | None = None
    repeatable: bool = False
    done_if: Action | None = None
    """Settles a try that was cut off: exit code 0 says that it was done, and 1 that it was not."""


class Step(Struct, frozen=True, kw_only=True):
    id: str
    action: Action
    after: tuple[str, ...] = ()
    """Always spelled out: a step that names none follows the one above it."""
    when: Condition | None = None
    for_each: tuple[Template, ...] | Template | None = None
    """The items, or a reference to a list."""
    on: Template | None = None
    """The host of a fleet, for its undo and its probe too."""
    capture: Literal["text", "json"] = "text"
    approve: str | None = None
    """A question for a person when its turn comes, whatever the policy says."""
    undo: tuple[Action, ...] = ()


class Runbook(Struct, frozen=True, kw_only=True):
    name: str
    path: str
    text: str
    """What is stored with a run, and read again to resume it."""
    description: str = ""
    params: dict[str, Param] = {}
    locks: tuple[str, ...] = ()
    """Held from the first step to the last undo."""
    steps: tuple[Step, ...]
    on_failure: tuple[Step, ...] = ()
    schedule: Schedule | None = None

    @property
    def uses_fleet(self) -> bool:
        return any(step.on for step in (*self.steps, *self.on_failure))
