"""Which agents are in force on this host, in which versions, and which of them were asked for."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec import Struct
from packaging.version import Version

from reach_sandbox.agents.model import Agent, Config, full_name
from reach_sandbox.display import suggestion
from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.graph import Graph


class Choice(Struct, frozen=True):
    task: str | None = None
    target: str | None = None
    strategy: str | None = None
    pins: Mapping[str, Version] = {}

    def names(self, agent: Agent) -> bool:
        tasks = (None, agent.name, agent.task, full_name(agent.task, agent.namespace))
        return (
            self.task in tasks
            and self.target in (None, agent.target)
            and self.strategy in (None, agent.strategy)
        )


class Roster:
    def __init__(self, config: Config, choice: Choice, host: str) -> None:
        self.config = config
        self.in_force = _versions_for(host, config, {**config.pins, **choice.pins})
        wanted = [agent for agent in self.in_force.values() if choice.names(agent)]
        if not wanted and (choice.task or choice.target or choice.strategy):
            raise _nobody_matches(choice, config)
        graph = Graph(dict.fromkeys((agent.name for agent in config.agents), ()) | self._after())
        rivals = _passed_over(self.in_force.values(), choice)
        chosen = {agent.name for agent in wanted} - rivals
        self.undecided = [each for each in wanted if _job(each) not in self._jobs_of(chosen)]
        """Strategies for one job, of which none is the default."""
        chosen |= {earlier for name in chosen for earlier in graph.ancestors(name)}
        names = [name for name in graph.order if name in self.in_force]
        self.agents = {name: self.in_force[name] for name in names if name not in rivals - chosen}
        """Those that take messages, each after its dependencies."""
        self.chosen = [agent for agent in self.agents.values() if agent.name in chosen]

    def _after(self) -> dict[str, tuple[str, ...]]:
        return {name: agent.dependencies for name, agent in self.in_force.items()}

    def _jobs_of(self, names: set[str]) -> set[object]:
        return {_job(self.in_force[name]) for name in names}

    def decided(self) -> Roster:
        if self.undecided:
            strategies = ", ".join(str(agent.strategy) for agent in self.undecided)
            message = f"the task {self.undecided[0].task} has several strategies: {strategies}"
            raise ReachError(
                message, "choose with --strategy, or remove strategy: from the default"
            )
        return self

    def addressee(self, name: str) -> Agent:
        if name in self.agents:
            return self.agents[name]
        if any(agent.name == name for agent in self.config.agents):
            raise ReachError(f"the agent {name} is disabled, or not in force on this host")
        raise ReachError(f"no agent is named {name[:80]!r}", suggestion(name, self.agents))

    def listeners(self, event: str | None) -> list[str]:
        agents = self.agents.values()
        return [each.name for each in agents if any(one.event == event for one in each.triggers)]


def place_of(host: str, name: str) -> float:
    """From 0 to 100. It never changes, so a share that grows only ever adds hosts."""
    digest = hashlib.sha256(f"{host}\0{name}".encode(errors="surrogateescape")).digest()
    return 100 * int.from_bytes(digest[:6]) / (1 << 48)


def _versions_for(host: str, config: Config, pins: Mapping[str, Version]) -> dict[str, Agent]:
    for name, version in pins.items():
        versions = [agent.version for agent in config.agents if agent.name == name]
        if not versions:
            hint = suggestion(name, [agent.name for agent in config.agents])
            raise ReachError(f"cannot pin {name[:80]!r}: there is no such agent", hint)
        if version not in versions:
            hint = f"it has: {', '.join(map(str, versions))}"
            raise ReachError(f"cannot pin {name} to {version}: there is no such version", hint)
    found: dict[str, Agent] = {}
    for agent in config.agents:
        name = agent.name
        fits = agent.version == pins[name] if name in pins else place_of(host, name) < agent.share
        if agent.enabled and fits and found.setdefault(name, agent).version < agent.version:
            found[name] = agent
    return found


def _job(agent: Agent) -> object:
    return agent.namespace, agent.task, agent.target


def _passed_over(agents: Iterable[Agent], choice: Choice) -> set[str]:
    """Strategies are ways to do one job, so only one of them may do it."""
    by_job: dict[object, list[Agent]] = defaultdict(list)
    for agent in agents:
        by_job[_job(agent)].append(agent)
    passed: set[str] = set()
    for group in by_job.values():
        if len(strategies := {agent.strategy for agent in group}) > 1:
            named = (each.strategy for each in group if each.name == choice.task != each.task)
            taken = choice.strategy if choice.strategy in strategies else None
            taken = taken or next(named, None)
            passed |= {agent.name for agent in group if agent.strategy != taken}
    return passed


def _nobody_matches(choice: Choice, config: Config) -> ReachError:
    if idle := next(filter(choice.names, config.agents), None):
        return ReachError(f"the agent {idle.name} is disabled, or not in force on this host")
    for field in ("task", "target", "strategy"):
        known = {getattr(agent, field) for agent in config.agents} - {None}
        known |= {agent.name for agent in config.agents if field == "task"}
        if (asked := getattr(choice, field)) is not None and asked not in known:
            return ReachError(f"unknown {field} {asked[:80]!r}", suggestion(asked, sorted(known)))
    return ReachError("no agent has that task, target and strategy", "see: reach agents list")
