"""Reads a policy written in YAML."""

from collections.abc import Callable
from typing import Any, get_args

from reach_sandbox.effects.model import Kind
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import spelling, yaml_nodes
from reach_sandbox.policy.model import Grant, Limits, Verdict
from reach_sandbox.policy.paths import PATH_KINDS, is_glob
from reach_sandbox.policy.rules import (
    EVERYONE,
    EffectPattern,
    Isolation,
    Layer,
    Membership,
    Origin,
    Pattern,
    Reference,
    Rule,
)
from reach_sandbox.policy.yaml_nodes import Node
from reach_sandbox.units import parse_duration, parse_size

RULE_KEYS = (*Verdict, "except", "for", "grant", "why", "examples", "counterexamples")
_CONDITIONS = {"recursive": PATH_KINDS, "new": (Kind.WRITE,)}


def read(text: str, file: str) -> Layer:
    root = yaml_nodes.parse(text, file)
    if root is None or root.is_empty:
        raise Origin(file, 1).error("the policy is empty", "begin it with: extends: default")
    return Layer(**{key: SECTIONS[key](node) for key, node in root.fields(SECTIONS).items()})


def _rules(node: Node) -> tuple[Rule, ...]:
    return tuple(rule for entry in node.items() for rule in _entry(entry))


def _entry(node: Node) -> list[Rule]:
    fields = node.fields(RULE_KEYS)
    verdicts = [verdict for verdict in Verdict if verdict in fields]
    if len(verdicts) != 1:
        raise node.origin.error(
            "a rule needs exactly one of allow, ask and deny", "begin each rule with '- '"
        )
    (verdict,) = verdicts
    for key in (verdict, "for", "except"):
        if key in fields and fields[key].is_empty:
            raise fields[key].origin.error(f"{key} has no value", "give it one, or remove it")
    if "grant" in fields and verdict is not Verdict.ALLOW:
        raise fields["grant"].origin.error(f"{verdict} cannot grant", "move it to an allow rule")

    subjects = _each(fields.get("for"), spelling.subject) or (EVERYONE,)
    exceptions = read_patterns(fields["except"]) if "except" in fields else ()
    grant = read_grant(fields["grant"]) if "grant" in fields else None
    why = " ".join(fields["why"].prose().split()) if "why" in fields else ""
    examples, counterexamples = (
        tuple(item.prose() for item in fields[key].items()) if key in fields else ()
        for key in ("examples", "counterexamples")
    )
    origin, patterns = node.origin, read_patterns(fields[verdict])
    if verdict is not Verdict.ALLOW:
        patterns = tuple(spelling.restricting(pattern, origin) for pattern in patterns)
    return [
        Rule(verdict, pattern, origin, subjects, exceptions, grant, why, examples, counterexamples)
        for pattern in patterns
    ]


def read_patterns(node: Node) -> tuple[Pattern, ...]:
    patterns: list[Pattern] = []
    for item in node.items():
        if item.is_mapping:
            patterns += _effect_patterns(item)
        else:
            patterns.append(spelling.command_pattern(item.line(), item.origin))
    return tuple(patterns)


def _effect_patterns(node: Node) -> list[EffectPattern]:
    fields = node.fields((*Kind, *_CONDITIONS))
    conditions = {name: fields.pop(name).flag() for name in _CONDITIONS if name in fields}
    if not fields or any(targets.is_empty for targets in fields.values()):
        raise node.origin.error("expected an effect and its target", "like: {delete: build/**}")
    for name in conditions:
        if misfit := next((kind for kind in fields if kind not in _CONDITIONS[name]), None):
            raise node.origin.error(f"{name} does not apply to {misfit}", "remove it")
    return [
        EffectPattern(kind, spelling.target(kind, item.line(), item.origin), **conditions)
        for kind in Kind
        if kind in fields
        for item in fields[kind].items()
    ]


def read_grant(node: Node) -> Grant:
    fields = node.fields(
        [name for name in Grant.__struct_fields__ if name not in ("create", "basic")]
    )
    return Grant(
        read=_each(fields.get("read"), _granted_path),
        write=_each(fields.get("write"), _granted_path),
        net=_each(fields.get("net"), _granted_host),
        socket=_each(fields.get("socket"), _granted_path),
        env=_each(fields.get("env"), spelling.variable),
        credentials=("*",) if "credentials" in fields and fields["credentials"].flag() else (),
        secret=_each(fields.get("secret"), spelling.variable),
        unconfined="unconfined" in fields and fields["unconfined"].flag(),
    )


def _granted_path(text: str, origin: Origin) -> str:
    path = spelling.path_glob(text, origin).removesuffix("/**") or "/"
    if is_glob(path):
        raise origin.error(f"a grant cannot be a glob: {text!r}", "name a file or a directory")
    return path


def _granted_host(text: str, origin: Origin) -> str:
    try:
        return spelling.parse_address(text)
    except ReachError as error:
        raise origin.error(error.message, error.hint) from None


def _roles(node: Node) -> tuple[Membership, ...]:
    roles: dict[str, list[Node]] = {}
    for key, members in node.pairs():
        if (role := spelling.subject(key.text(), key.origin)) in roles:
            raise key.origin.error(f"duplicate role {role!r}", "list all its members in one place")
        roles[role] = members.items()
    return tuple(
        Membership(spelling.subject(member.text(), member.origin), role, member.origin)
        for role, members in roles.items()
        for member in members
    )


def _limits(node: Node) -> Limits:
    return Limits(**{name: read_limit(name, value) for name, value in node.fields(_LIMITS).items()})


def read_limit(name: str, node: Node) -> Any:
    text = node.text()
    try:
        amount = _LIMITS[name](text)
    except ReachError as error:
        raise node.origin.error(f"{name}: {error.message}", error.hint) from None
    if not amount and name not in ("grace", "file_size"):
        raise node.origin.error(f"{name} must be more than zero", "remove it to get the default")
    return amount


def read_count(text: str) -> int:
    if not text.isdecimal() or len(text) > 9:
        raise ReachError(f"{text!r} is not a count", "write a whole number, like 256")
    return int(text)


def _references(node: Node) -> tuple[Reference, ...]:
    if node.is_empty:
        raise node.origin.error("expected a name or a path", "give one, or remove the key")
    return tuple(
        Reference(spelling.path_glob(item.text(), item.origin), item.origin)
        for item in node.items()
    )


def _protected(text: str, origin: Origin) -> str:
    return spelling.path_glob(spelling.one_item(text, origin), origin)


def _each(node: Node | None, check: Callable[[str, Origin], str]) -> tuple[str, ...]:
    return tuple(check(item.line(), item.origin) for item in node.items()) if node else ()


_LIMITS: dict[str, Callable[[str], float]] = {
    "timeout": parse_duration,
    "grace": parse_duration,
    "cpu": parse_duration,
    "memory": parse_size,
    "procs": read_count,
    "file_size": parse_size,
}

SECTIONS: dict[str, Callable[[Node], Any]] = {
    "extends": _references,
    "rules": _rules,
    "roles": _roles,
    "protected": lambda node: _each(node, _protected),
    "programs": _references,
    "otherwise": lambda node: spelling.choice(
        node.text(), (Verdict.ASK, Verdict.DENY), "value for otherwise", node.origin
    ),
    "isolation": lambda node: spelling.choice(
        node.text(), get_args(Isolation), "isolation", node.origin
    ),
    "limits": _limits,
}
