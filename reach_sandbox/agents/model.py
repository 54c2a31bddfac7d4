"""Agents as they were written, checked and not yet chosen."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from packaging.version import Version

from reach_sandbox.policy.rules import Origin
from reach_sandbox.request import IfBusy
from reach_sandbox.runbooks.conditions import Condition
from reach_sandbox.runbooks.model import Action, Runbook
from reach_sandbox.runbooks.references import Reference
from reach_sandbox.runbooks.text_template import Template
from reach_sandbox.slots import Cadence, Interval

DEFAULT_NAMESPACE = "default"
PROBE_TIMEOUT = 30.0


class Setting(NamedTuple):
    value: object
    origin: str


class Trigger(Struct, frozen=True):
    event: str
    condition: Condition | None = None


class Code(Struct, frozen=True):
    entry: str
    """MODULE:CLASS"""
    home: str
    """The file or directory of its topmost module."""


class Agent(Struct, frozen=True, kw_only=True):
    name: str
    """With its namespace, unless that is the default one."""
    origin: Origin
    work: Action | Runbook
    code: Code | None = None
    """For a class, whose `work` is the command that starts it."""
    config: dict[str, Any] = {}
    params: dict[str, Template] = {}
    capture: Literal["text", "json"] = "text"
    description: str = ""
    enabled: bool = True
    version: Version = Version("0")
    share: float = 100
    task: str
    target: str | None = None
    strategy: str | None = None
    dependencies: tuple[str, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    when: Condition | None = None
    cooldown: float = 0
    schedule: Cadence | None = None
    ticks: bool = True
    locks: tuple[str, ...] = ()
    if_busy: IfBusy = "wait"
    probe_timeout: float = PROBE_TIMEOUT
    settings: dict[str, Setting] = {}

    @property
    def namespace(self) -> str:
        return self.name.rpartition("/")[0] or DEFAULT_NAMESPACE

    @property
    def fills_in_message(self) -> bool:
        return any(root in ("message", "state") for root, *_ in self.placeholders())

    def placeholders(self) -> Iterator[Reference]:
        for template in self.params.values():
            yield from template.references
        if isinstance(self.work, Action):
            yield from self.work.command.references

    def full(self, name: str) -> str:
        """Of an agent or an event that this one names."""
        return full_name(name, self.namespace)


class Config(Struct, frozen=True, kw_only=True):
    path: str
    identity: str
    """What its agents' memory, cooldowns and mail are stored under."""
    agents: tuple[Agent, ...]
    pins: dict[str, Version] = {}
    interval: Interval
    settings: dict[str, Setting] = {}

    @property
    def space(self) -> str:
        """For its locks and schedules, apart from those of any workspace."""
        return f"agents:{self.identity}"

    @property
    def documents(self) -> set[str]:
        """The files that were read to make it."""
        books = (agent.work.path for agent in self.agents if isinstance(agent.work, Runbook))
        return {self.path, *books}

    @property
    def files(self) -> tuple[str, ...]:
        """Whoever can write one of these decides what an agent does with its grant."""
        homes = (agent.code.home for agent in self.agents if agent.code)
        return tuple(sorted({*self.documents, *homes}))


def full_name(name: str, namespace: str = DEFAULT_NAMESPACE) -> str:
    return (name if "/" in name else f"{namespace}/{name}").removeprefix(f"{DEFAULT_NAMESPACE}/")
