"""Reads steps, and the actions in them."""

import re
from typing import Any, Literal

from msgspec import structs

from reach_sandbox.errors import ReachError
from reach_sandbox.policy import spelling
from reach_sandbox.policy.model import Grant, Limits
from reach_sandbox.policy.rules import Origin
from reach_sandbox.policy.yaml_form import read_count, read_limit
from reach_sandbox.policy.yaml_nodes import Node
from reach_sandbox.request import MAX_LOCKS, MAX_NAME, Retry
from reach_sandbox.runbooks.conditions import Condition
from reach_sandbox.runbooks.load_commands import (
    read_command,
    read_cwd,
    read_env,
    read_needs,
    read_template,
)
from reach_sandbox.runbooks.load_params import located
from reach_sandbox.runbooks.model import Action, Poll, Step
from reach_sandbox.runbooks.params import MAX_ITEMS
from reach_sandbox.runbooks.templates import CommandTemplate
from reach_sandbox.runbooks.text_template import Lines, Template
from reach_sandbox.units import parse_duration

MAX_UNDO = 100

Fields = dict[str, Node]

_LIMITS = Limits.__struct_fields__
_PROBE_KEYS = ("run", "sh", "env", "cwd", "needs", *_LIMITS)
ACTION_KEYS = (*_PROBE_KEYS, "lock", "locks", "retry", "poll", "repeatable", "done_if")
STEP_KEYS = ("id", *ACTION_KEYS, "after", "when", "for_each", "capture", "approve", "undo", "on")
_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}")
_CAPTURES: tuple[Literal["text", "json"], ...] = ("text", "json")


def read_step(fields: Fields, origin: Origin, unnamed: str, above: str | None) -> Step:
    """With no `id:` it is called `unnamed`, and with no `after:` it follows `above`."""
    name = fields["id"].text() if "id" in fields else unnamed
    if not _ID.fullmatch(name):
        hint = "use up to 64 letters, digits, - and _"
        raise fields["id"].origin.error(f"{name[:80]!r} cannot be a step's id", hint)
    action = read_action(fields, origin)
    given: dict[str, Any] = {"after": (above,) if above else ()}
    for key, node in fields.items():
        if key in ACTION_KEYS:
            continue
        with located(node.origin):
            match key:
                case "after":
                    given[key] = tuple(dict.fromkeys(item.text() for item in node.items()))
                case "when":
                    given[key] = Condition.parse(node.text())
                case "for_each":
                    given[key] = _items(node)
                case "capture":
                    given[key] = spelling.choice(node.text(), _CAPTURES, "capture", node.origin)
                case "approve":
                    given[key] = _question(node, name)
                case "undo":
                    given[key] = _undo(node, action)
                case "on" if node.is_empty:
                    raise ReachError("on names no host", "name one, or remove it")
                case "on":
                    if "for_each" in fields and (node.is_list or node.is_mapping):
                        raise ReachError("several hosts are its items", "remove for_each")
                    given |= _hosts(node)
    return Step(id=name, action=action, **given)


def read_fields(node: Node, known: tuple[str, ...]) -> Fields:
    """A key with nothing after it is a slip: an empty `when:` or `undo:` must not pass for none."""
    fields = node.fields(known)
    for key, value in fields.items():
        is_blank = value.is_empty and not value.is_list and not value.is_mapping
        if is_blank and key not in ("description", "params"):
            raise value.origin.error(f"{key} has no value", "give it one, or remove it")
    return fields


def read_action(
    fields: Fields,
    origin: Origin,
    parent: Action | None = None,
    command: CommandTemplate | None = None,
) -> Action:
    """An undo or a probe has the directory, variables and needs of `parent`, or its own."""
    if command is None and ("run" in fields) == ("sh" in fields):
        raise origin.error("expected exactly one of run and sh", "begin each step with '- '")
    if "retry" in fields and "poll" in fields:
        raise fields["poll"].origin.error("poll and retry both repeat it", "keep one")
    env, cwd = (parent.command.env, parent.command.cwd) if parent else ({}, None)
    if "env" in fields:
        env = env | read_env(fields["env"])
    if "cwd" in fields:
        cwd = read_cwd(fields["cwd"])
    if command is None:
        node = fields.get("run") or fields["sh"]
        with located(node.origin):
            command = read_command(node, "sh" in fields)
    with located(origin):
        command = command.within(env, cwd)
    action = Action(
        origin=origin,
        command=command,
        needs=read_needs(fields["needs"]) if "needs" in fields else Grant(),
        limits=Limits(**{key: read_limit(key, fields[key]) for key in _LIMITS if key in fields}),
        locks=read_locks(fields),
        retry=_retry(fields["retry"]) if "retry" in fields else Retry(),
        poll=_poll(fields["poll"]) if "poll" in fields else None,
        repeatable="repeatable" in fields and fields["repeatable"].flag(),
    )
    if parent and "needs" not in fields:
        action = structs.replace(action, needs=parent.needs)
    if "done_if" in fields:
        action = structs.replace(action, done_if=_dependent(fields["done_if"], _PROBE_KEYS, action))
    return action


def _undo(node: Node, parent: Action) -> tuple[Action, ...]:
    if len(items := node.items()) > MAX_UNDO:
        raise ReachError(f"more than {MAX_UNDO} actions", "put them in a script")
    actions = tuple(_dependent(item, ACTION_KEYS, parent) for item in items)
    is_terse = len(items) > 1 and not any(item.is_mapping or item.is_list for item in items)
    if is_terse and all(len(action.command.words) == 1 for action in actions):
        raise ReachError("undo lists commands, and these look like words", "write - run: COMMAND")
    return actions


def _dependent(node: Node, known: tuple[str, ...], parent: Action) -> Action:
    """A command alone is short for `run:` with it."""
    fields = read_fields(node, known) if node.is_mapping else {"run": node}
    return read_action(fields, node.origin, parent)


def read_locks(fields: Fields) -> tuple[str, ...]:
    items = [item for key in ("lock", "locks") if key in fields for item in fields[key].items()]
    for count, item in enumerate(items):
        if "${" in (name := item.line()):
            raise item.origin.error("a lock's name is never filled in", "give it a fixed name")
        if not 0 < len(name) <= MAX_NAME or not name.isprintable() or "," in name:
            raise item.origin.error(f"{name[:80]!r} cannot name a lock", "list several as [a, b]")
        if count == MAX_LOCKS:
            raise item.origin.error(f"more than {MAX_LOCKS} locks", "let one stand for several")
    return tuple(dict.fromkeys(item.text() for item in items))


def _retry(node: Node) -> Retry:
    fields = read_fields(node, Retry.__struct_fields__) if node.is_mapping else {"times": node}
    if "times" not in fields:
        raise node.origin.error("retry does not say how often", "add times: 3")
    given: dict[str, Any] = {}
    for key, value in fields.items():
        with located(value.origin):
            if key == "exit_codes":
                given[key] = tuple(read_count(item.text()) for item in value.items())
            elif key == "stderr":
                given[key] = value.text()
            else:
                given[key] = (read_count if key == "times" else parse_duration)(value.text())
    with located(node.origin):
        return Retry(**given)


def _poll(node: Node) -> Poll:
    if not node.is_mapping or len(fields := node.fields(("every", "for"))) < 2:
        raise node.origin.error("poll needs every and for", "like: poll: {every: 2s, for: 60s}")
    with located(node.origin):
        poll = Poll(parse_duration(fields["every"].text()), parse_duration(fields["for"].text()))
    if not 0 < poll.every <= poll.within:
        raise node.origin.error("every must be more than zero, and at most for", "change one")
    return poll


def _items(node: Node) -> tuple[Template, ...] | Template:
    if node.is_list:
        if len(items := node.items()) > MAX_ITEMS:
            raise ReachError(f"more than {MAX_ITEMS} items", "use reach map for so many")
        return tuple(map(read_template, items))
    if node.is_mapping or not (template := read_template(node)).is_reference:
        raise ReachError("for_each takes a list", "write [a, b], or one reference: ${params.hosts}")
    path = template.references[0]
    is_output = path[-1] in ("stdout", "stderr") and path[0] == "steps" and "json" not in path[2:]
    return Lines(template.text, template.parts) if is_output else template


def _hosts(node: Node) -> dict[str, object]:
    """Several are a loop over them."""
    if node.is_mapping:
        label = read_fields(node, ("label",))["label"].line()
        items: object = Template.of(f"the label {label}", [("labels", label)])
    elif node.is_list:
        items = _items(node)
    else:
        return {"on": read_template(node)}
    return {"for_each": items, "on": Template.parse("${item}")}


def _question(node: Node, step: str) -> str | None:
    text = " ".join(node.text().split())
    if text.lower() in ("true", "yes", "false", "no", ""):
        return f"Run the step {step}?" if node.flag() else None
    if "${" in text:
        raise ReachError("a question is never filled in", "the command is shown with its values")
    return text
