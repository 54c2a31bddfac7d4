"""Reads an agents file, and refuses one that could not run as it is written."""

import os
from collections.abc import Iterator, Mapping

from reach_sandbox import documents
from reach_sandbox.agents.load_agent import DEFAULT_KEYS, read_agent, read_settings
from reach_sandbox.agents.load_values import parse_version, read_mapping, read_name
from reach_sandbox.agents.model import Agent, Config, Setting, full_name
from reach_sandbox.display import suggestion
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.load import config_directory
from reach_sandbox.policy.rules import Origin
from reach_sandbox.runbooks.graph import CycleError, Graph
from reach_sandbox.runbooks.load_params import located
from reach_sandbox.runbooks.load_steps import read_fields
from reach_sandbox.runbooks.references import Reference, spell
from reach_sandbox.slots import parse_interval
from reach_sandbox.state import home_directory

MAX_AGENTS = 200

_KEYS = ("name", "interval", "defaults", "pins", "agents")
_ROOTS = ("upstream", "state", "message")
_OF_A_MESSAGE = ("event", "sender", "data")


def find_config(named: str | None, environ: Mapping[str, str]) -> Setting:
    """One file, never a blend of several, and never one that merely lies in the workspace."""
    if named is not None:
        return Setting(os.path.abspath(named), "--config")
    if environ.get("REACH_AGENTS"):
        return Setting(os.path.abspath(environ["REACH_AGENTS"]), "REACH_AGENTS")
    usual = f"{config_directory(environ, home_directory(environ))}/agents.yaml"
    if not os.path.exists(usual):
        raise ReachError("no agents file is named", f"give --config FILE, or write {usual}")
    return Setting(usual, "default")


def load_config(source: Setting) -> Config:
    path = str(source.value)
    root = documents.parse(documents.read_text(path, "the agents file"), path)
    fields = read_fields(root, _KEYS) if root else {}
    if "agents" not in fields:
        raise Origin(path, 1).error("there is no agents: list", "add one, with - name: NAME")
    if len(items := fields["agents"].items()) > MAX_AGENTS:
        raise fields["agents"].origin.error(f"more than {MAX_AGENTS} agents", "split the file")
    defaults = read_fields(fields["defaults"], DEFAULT_KEYS) if "defaults" in fields else {}
    agents = tuple(read_agent(item, defaults, os.path.dirname(path)) for item in items)
    _check_links(agents)
    pins, interval = {}, parse_interval("5m")
    for name, node in read_mapping(fields["pins"]).items() if "pins" in fields else ():
        with located(node.origin):
            pins[full_name(name)] = parse_version(node.text())
    if "interval" in fields:
        with located(fields["interval"].origin):
            interval = parse_interval(fields["interval"].text())
    own = {key: node for key, node in fields.items() if key not in ("agents", "defaults")}
    return Config(
        path=path,
        identity=read_name(fields["name"]) if "name" in fields else os.path.realpath(path),
        agents=agents,
        pins=pins,
        interval=interval,
        settings={"file": source, "interval": Setting("5m", "default"), **read_settings(own)},
    )


def _check_links(agents: tuple[Agent, ...]) -> None:
    """Among all versions, so that what loads on one host loads on each."""
    after: dict[str, list[str]] = {agent.name: [] for agent in agents}
    seen: dict[object, Agent] = {}
    for agent in agents:
        if (first := seen.setdefault((agent.name, agent.version), agent)) is not agent:
            hint = f"rename it, or give it another version: than that in line {first.origin.line}"
            raise agent.origin.error(f"duplicate agent {agent.name!r}", hint)
        for name in agent.dependencies:
            if name not in after:
                raise agent.origin.error(f"unknown dependency {name!r}", suggestion(name, after))
        after[agent.name] += agent.dependencies
        with located(agent.origin):
            for reference in _references(agent):
                _check_reference(agent, reference)
    try:
        Graph(after)
    except CycleError as error:
        culprit = next(agent for agent in agents if agent.name == error.path[0])
        raise culprit.origin.error(error.message, error.hint) from None


def _references(agent: Agent) -> Iterator[Reference]:
    for condition in filter(None, (agent.when, *(each.condition for each in agent.triggers))):
        yield from condition.references
    yield from agent.placeholders()


def _check_reference(agent: Agent, reference: Reference) -> None:
    match reference:
        case ("upstream", name, *_) if agent.full(str(name)) not in agent.dependencies:
            raise ReachError(f"{name} is not a dependency of {agent.name}", "add it to them")
        case ("message", field, *_) if field not in _OF_A_MESSAGE:
            raise ReachError(f"a message has no {field!r}", suggestion(str(field), _OF_A_MESSAGE))
        case ("host", *_):
            raise ReachError(f"{spell(reference)} is not filled in", "readings are for conditions")
        case (root, *_) if root not in _ROOTS:
            raise ReachError(f"unknown name {root!r}", suggestion(str(root), ("host", *_ROOTS)))
