"""Reads one agent."""

import os
from typing import Any

from reach_sandbox.agents.load_values import (
    parse_version,
    read_data,
    read_mapping,
    read_name,
    read_share,
    read_time,
)
from reach_sandbox.agents.locate import find_code, find_plugin
from reach_sandbox.agents.model import DEFAULT_NAMESPACE, Agent, Code, Setting, Trigger, full_name
from reach_sandbox.effects.paths import agent_runner
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import spelling
from reach_sandbox.policy.model import Limits
from reach_sandbox.policy.secrets import looks_secret
from reach_sandbox.policy.yaml_nodes import Node
from reach_sandbox.runbooks.conditions import Condition
from reach_sandbox.runbooks.load import load_runbook
from reach_sandbox.runbooks.load_commands import read_template
from reach_sandbox.runbooks.load_params import located
from reach_sandbox.runbooks.load_steps import Fields, read_action, read_fields, read_locks
from reach_sandbox.runbooks.params import check_names
from reach_sandbox.runbooks.schedule import read_cadence
from reach_sandbox.runbooks.templates import CommandTemplate

_OF_A_JOB = ("env", "cwd", "needs", "repeatable", *Limits.__struct_fields__)
_OF_A_CLASS = (*_OF_A_JOB, "config", "probe_timeout")
_OF_A_COMMAND = (*_OF_A_JOB, "retry", "capture")
_KINDS = {
    "module": (*_OF_A_CLASS, "class"),
    "plugin": _OF_A_CLASS,
    "run": _OF_A_COMMAND,
    "sh": _OF_A_COMMAND,
    "runbook": ("params",),
}
_OF_ALL = (
    *("name", "namespace", "description", "enabled", "version", "share", "task", "target"),
    *("strategy", "dependencies", "triggers", "when", "cooldown", "schedule"),
    *("lock", "locks", "if_busy"),
)
KEYS = tuple(dict.fromkeys((*_OF_ALL, *_KINDS, *(key for own in _KINDS.values() for key in own))))
DEFAULT_KEYS = tuple(key for key in KEYS if key not in ("name", "class", *_KINDS))
_UNLESS_SAID = {
    "namespace": DEFAULT_NAMESPACE,
    "enabled": "true",
    "cooldown": "0s",
    "if_busy": "wait",
    "probe_timeout": "30s",
    "timeout": "the policy's, or 1h",
}


def read_agent(node: Node, defaults: Fields, directory: str) -> Agent:
    own = read_fields(node, KEYS)
    kinds = [kind for kind in _KINDS if kind in own]
    if "name" not in own or len(kinds) != 1 or ("module" in own) != ("class" in own):
        problem = "an agent needs a name, and one of: module with class, plugin, run, sh, runbook"
        raise node.origin.error(problem, "begin each agent with '- '")
    fitting = {*_OF_ALL, kinds[0], *_KINDS[kinds[0]]}
    if misfit := next((key for key in own if key not in fitting), None):
        raise own[misfit].origin.error(f"{misfit} does not go with {kinds[0]}", "remove it")
    fields = {key: value for key, value in (defaults | own).items() if key in fitting}
    namespace = read_name(fields["namespace"]) if "namespace" in fields else DEFAULT_NAMESPACE
    if "/" in (short := read_name(fields["name"])) or "/" in namespace:
        raise node.origin.error("a name cannot hold a /", "give the agent a namespace:")
    given: dict[str, Any] = {"task": short, "locks": read_locks(fields)}
    with located(own[kinds[0]].origin):
        given |= _work(fields, node, directory)
    for key, value in fields.items():
        with located(value.origin):
            given |= _read_key(key, value, namespace)
    given["ticks"] = bool(given.get("schedule", not given.get("triggers")))
    settings = {
        key: Setting(_UNLESS_SAID[key], "default") for key in _UNLESS_SAID if key in fitting
    }
    settings |= read_settings(fields)
    return Agent(name=full_name(short, namespace), origin=node.origin, settings=settings, **given)


def read_settings(fields: Fields, prefix: str = "") -> dict[str, Setting]:
    settings: dict[str, Setting] = {}
    for key, node in fields.items():
        if node.is_mapping or node.is_list:
            parts = read_mapping(node).items() if node.is_mapping else enumerate(node.items())
            settings |= read_settings({str(name): part for name, part in parts}, f"{prefix}{key}.")
        else:
            shown = "[secret]" if looks_secret(key.upper()) and prefix else node.text()
            settings[prefix + key] = Setting(shown, str(node.origin))
    return settings


def _read_key(key: str, node: Node, namespace: str) -> dict[str, object]:
    value: object
    match key:
        case "description":
            value = node.text().strip()
        case "enabled":
            value = node.flag()
        case "version":
            value = parse_version(node.text())
        case "share":
            value = read_share(node)
        case "task" | "target" | "strategy":
            value = node.line()
        case "dependencies":
            value = tuple({full_name(read_name(each), namespace): None for each in node.items()})
        case "triggers":
            value = tuple(_trigger(each, namespace) for each in node.items())
        case "when":
            value = Condition.parse(node.text())
        case "cooldown" | "probe_timeout":
            if not (value := read_time(node)) and key == "probe_timeout":
                raise ReachError("probe_timeout must be more than 0")
        case "schedule":
            value = None if node.raw.value == "never" else read_cadence(node)
        case "if_busy":
            value = spelling.choice(node.text(), ("wait", "skip"), "rule", node.origin)
        case "capture":
            value = spelling.choice(node.text(), ("text", "json"), "capture", node.origin)
        case "config":
            value = {name: read_data(each) for name, each in read_mapping(node).items()}
        case _:
            return {}
    return {key: value}


def _trigger(node: Node, namespace: str) -> Trigger:
    fields = read_fields(node, ("event", "condition")) if node.is_mapping else {"event": node}
    if "event" not in fields:
        raise node.origin.error("a trigger names no event", "write {event: NAME, condition: ...}")
    with located(node.origin):
        condition = Condition.parse(fields["condition"].text()) if "condition" in fields else None
    return Trigger(full_name(read_name(fields["event"]), namespace), condition)


def _work(fields: Fields, node: Node, directory: str) -> dict[str, object]:
    if "runbook" in fields:
        runbook = load_runbook(os.path.join(directory, fields["runbook"].line()))
        written = read_mapping(fields["params"]) if "params" in fields else {}
        check_names(runbook.params, written)
        params = {name: read_template(value) for name, value in written.items()}
        return {"work": runbook, "params": params, "locks": (*read_locks(fields), *runbook.locks)}
    if "plugin" in fields:
        plugin = find_plugin(fields["plugin"].line())
        module, _, name = plugin.entry.partition(":")
        version = {"version": parse_version(plugin.version)}
        return _class(find_code(module, name, None), fields, node) | version
    if "module" in fields:
        code = find_code(fields["module"].line(), fields["class"].line(), directory)
        return _class(code, fields, node)
    return {"work": read_action(fields, node.origin)}


def _class(code: Code, fields: Fields, node: Node) -> dict[str, object]:
    words = (agent_runner(), code.entry, code.home)
    command = CommandTemplate.of_words([word.replace("${", "$${") for word in words])
    return {"work": read_action(fields, node.origin, command=command), "code": code}
