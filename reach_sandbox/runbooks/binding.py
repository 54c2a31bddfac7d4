"""Whether a filled-in command stays within what was shown for its template."""

import os
import re

from msgspec import structs

from reach_sandbox.approval import Approval
from reach_sandbox.effects.model import Kind
from reach_sandbox.policy.model import Decision, Grant, Risk

RISKS = list(Risk)
BLANK = re.compile(r"\$\{[^{}]*\}")
_PATHS = ("read", "write", "socket")


def objection(now: Decision, approval: Approval, then: Decision, shown: Approval) -> str:
    """Which files it names may differ. What it does to them may not."""
    for path, version in approval.scripts.items():
        if shown.scripts.get(path, version) != version:
            return f"{path} has changed since the run was approved"
    if (
        RISKS.index(now.risk) > RISKS.index(then.risk)
        or (now.target and now.target != then.target)
        or now.grant.basic > then.grant.basic
        or not set(now.rules) <= set(then.rules)
        or not _kinds(approval) <= _kinds(shown)
    ):
        return f"it would do more than was approved: {now.reason}"
    return ""


def _kinds(approval: Approval) -> set[tuple[Kind, object]]:
    """A delete takes in writing, and a whole tree takes in one file."""
    kinds: set[tuple[Kind, object]] = set()
    for kind, target, recursive in approval.deeds:
        if kind in (Kind.READ, Kind.SYSTEM):
            kinds.add((kind, target))
        else:
            lesser = (kind, Kind.WRITE) if kind is Kind.DELETE else (kind,)
            kinds |= {(each, depth) for each in lesser for depth in (False, recursive)}
    return kinds


def beyond(grant: Grant, shown: Grant) -> Grant:
    if shown.unconfined:
        shown = structs.replace(grant, secret=shown.secret, unconfined=True)
    paths = {name: _outside(getattr(grant, name), getattr(shown, name)) for name in _PATHS}
    return Grant(
        read=_outside(paths["read"], shown.write),
        write=paths["write"],
        socket=paths["socket"],
        net=() if "*" in shown.net else tuple(one for one in grant.net if one not in shown.net),
        secret=tuple(one for one in grant.secret if one not in shown.secret),
        credentials=tuple(one for one in grant.credentials if one not in shown.credentials),
        unconfined=grant.unconfined > shown.unconfined,
    )


def _outside(paths: tuple[str, ...], places: tuple[str, ...]) -> tuple[str, ...]:
    """A placeholder in a place stands for a part of one name."""
    patterns = ("[^/]*".join(map(re.escape, BLANK.split(one.rstrip(os.sep)))) for one in places)
    inside = re.compile(f"(?:{'|'.join(patterns)})(?:/|\\Z)")
    return tuple(path for path in paths if not (places and inside.match(path)))
