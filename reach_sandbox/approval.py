"""A yes, bound to what was shown."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct, structs

from reach_sandbox.effects.model import Kind
from reach_sandbox.policy.effect_match import is_env_file
from reach_sandbox.policy.model import Decision, Grant

APPROVE_WITHIN = 12 * 3600.0

Deed = tuple[Kind, str | None, bool]

_SCRIPT_NAME = re.compile(
    r"\.(py[cz]?|(ba|z|k)?sh|[cm]?[jt]s|rb|pl|php|lua|r|tcl|awk|sed|jq|sql|mk|jar|go|java|ya?ml)$",
    re.IGNORECASE,
)


class Approval(Struct, frozen=True):
    by: str
    deeds: frozenset[Deed]
    grant: Grant
    scripts: dict[str, tuple[int, ...]]
    expires: float | None = None
    """The Unix time by which the job must have started."""

    @classmethod
    def of(cls, decision: Decision, by: str) -> Approval:
        return cls(by, _deeds(decision), decision.grant, dict(_scripts(decision)))

    @property
    def digest(self) -> str:
        """To tell that another process has come to the same one."""
        shown = [sorted(map(str, self.deeds)), structs.astuple(self.grant), self.scripts]
        return hashlib.sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()[:32]

    def objection(self, decision: Decision) -> str | None:
        """Why this does not cover a later decision on the same request, if it does not."""
        for path, version in _scripts(decision):
            if self.scripts.get(path) != version:
                return f"{path} has changed since the command was approved"
        if not self.deeds >= _deeds(decision) or _wider(decision.grant, self.grant):
            return f"it would now do more than was approved: {decision.reason}"
        return None


def _deeds(decision: Decision) -> frozenset[Deed]:
    """Reads count through the grant: a file that has appeared in the workspace widens nothing."""
    return frozenset(
        (effect.kind, effect.target, effect.recursive)
        for effect in decision.effects
        if effect.kind is not Kind.READ or is_env_file(effect.target or "")
    )


def _wider(grant: Grant, than: Grant) -> bool:
    grant = structs.replace(grant, create=())
    return any(
        new > old if isinstance(new, bool) else not set(new) <= set(old)
        for new, old in zip(structs.astuple(grant), structs.astuple(than), strict=True)
    )


def _scripts(decision: Decision) -> Iterator[tuple[str, tuple[int, ...]]]:
    """The scripts that code names, each with its change time, which no writer can forge."""
    for part in decision.analysis.parts:
        if any(effect.kind is Kind.CODE for effect in part.effects):
            first = os.path.basename(next(iter(part.operands), None) or "")
            named = (effect.target for effect in part.effects if effect.kind is Kind.READ)
            for path in filter(None, (part.path, *named)):
                with suppress(OSError):
                    status = os.stat(path)
                    if stat.S_ISREG(status.st_mode) and _is_script(path, status.st_mode, first):
                        yield path, (status.st_ino, status.st_size, status.st_ctime_ns)


def _is_script(path: str, mode: int, first_operand: str) -> bool:
    """Data is left out: jobs that wait for a lock expect the one before them to change it."""
    name = os.path.basename(path)
    if mode & stat.S_IXUSR or _SCRIPT_NAME.search(name):
        return True
    with open(path, "rb") as file:
        start = file.read(1024)
    return start.startswith(b"#!") or (
        b"\0" not in start and (name == first_operand or "." not in name)
    )
