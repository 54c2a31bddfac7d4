"""Reads a runbook, and refuses one that could not run as it is written."""

import os
import re
from collections.abc import Mapping

from reach_sandbox import documents
from reach_sandbox.display import suggestion
from reach_sandbox.policy.rules import Origin
from reach_sandbox.policy.yaml_nodes import Node
from reach_sandbox.runbooks.graph import CycleError, Graph
from reach_sandbox.runbooks.load_names import Names
from reach_sandbox.runbooks.load_params import read_params
from reach_sandbox.runbooks.load_steps import STEP_KEYS, read_fields, read_locks, read_step
from reach_sandbox.runbooks.model import Runbook, Step
from reach_sandbox.runbooks.params import Param
from reach_sandbox.runbooks.schedule import read_schedule

MAX_STEPS = 5000

_KEYS = ("name", "description", "params", "lock", "locks", "schedule", "steps", "on_failure")
_NAME = re.compile(r"\w[\w.-]{0,63}")


def load_runbook(path: str | os.PathLike[str]) -> Runbook:
    path = os.fspath(path)
    return read_runbook(documents.read_text(path, "the runbook"), path)


def read_runbook(text: str, path: str) -> Runbook:
    root = documents.parse(text, path)
    fields = read_fields(root, _KEYS) if root else {}
    if "steps" not in fields or fields["steps"].is_empty:
        raise Origin(path, 1).error("the runbook has no steps", "add steps:, with - run: COMMAND")
    params = read_params(fields["params"]) if "params" in fields else {}
    steps = _steps(fields["steps"], params, None)
    alerts = _steps(fields["on_failure"], params, steps) if "on_failure" in fields else {}
    return Runbook(
        name=_name(fields.get("name"), path),
        path=path,
        text=text,
        description=fields["description"].text().strip() if "description" in fields else "",
        params=params,
        locks=read_locks(fields),
        steps=tuple(steps.values()),
        on_failure=tuple(alerts.values()),
        schedule=read_schedule(fields["schedule"]) if "schedule" in fields else None,
    )


def _name(node: Node | None, path: str) -> str:
    name = node.text() if node else os.path.splitext(os.path.basename(path))[0]
    if not _NAME.fullmatch(name):
        raise (node.origin if node else Origin(path, 1)).error(
            f"{name[:80]!r} cannot name a runbook",
            "give it a name: of up to 64 letters, digits, dots, - and _",
        )
    return name


def _steps(
    node: Node, params: Mapping[str, Param], main: Mapping[str, Step] | None
) -> dict[str, Step]:
    """The main steps; or, given those, the ones for a failure."""
    if len(items := node.items()) > MAX_STEPS:
        raise node.origin.error(f"more than {MAX_STEPS} steps", "split it, or use for_each:")
    steps: dict[str, Step] = {}
    origins: dict[str, dict[str, Origin]] = {}
    for number, item in enumerate(items, 1):
        fields = read_fields(item, STEP_KEYS)
        unnamed = f"{'step' if main is None else 'on_failure'}-{number}"
        step = read_step(fields, item.origin, unnamed, above=next(reversed(steps), None))
        if first := steps.get(step.id) or (main or {}).get(step.id):
            hint = f"rename this one, or that in line {first.action.origin.line}"
            raise item.origin.error(f"duplicate step {step.id!r}", hint)
        if main is not None and step.undo:
            raise fields["undo"].origin.error("an on_failure step is never undone", "remove undo")
        steps[step.id] = step
        origins[step.id] = {key: value.origin for key, value in fields.items()}
    names = Names(params, {**(main or {}), **steps}, _graph(steps, origins), main is not None)
    for step in steps.values():
        names.check(step, origins[step.id])
    return steps


def _graph(steps: Mapping[str, Step], origins: Mapping[str, Mapping[str, Origin]]) -> Graph:
    for step in steps.values():
        for name in step.after:
            if name not in steps:
                hint = "list several as [a, b]" if "," in name else suggestion(name, steps)
                raise origins[step.id]["after"].error(f"unknown step {name[:80]!r}", hint)
    try:
        return Graph({step.id: step.after for step in steps.values()})
    except CycleError as error:
        written = next(origins[name]["after"] for name in error.path if "after" in origins[name])
        hint = f"{error.hint}; a step with no after: follows the one above it"
        raise written.error(error.message, hint) from None
