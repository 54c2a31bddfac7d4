"""A yes, bound to what was shown."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress

from msgspec import Struct, structs

from reach_sandbox.effects.model import Effect, Kind
from reach_sandbox.policy.model import Decision, Grant, Risk
from reach_sandbox.request import Consent, Request

Approver = Callable[[Request, Decision], bool]


class Approval(Struct, frozen=True):
    by: str
    effects: frozenset[Effect]
    grant: Grant
    scripts: dict[str, tuple[int, ...]]

    @classmethod
    def of(cls, decision: Decision, by: str) -> "Approval":
        return cls(by, frozenset(decision.effects), decision.grant, dict(_scripts(decision)))

    def objection(self, decision: Decision) -> str | None:
        """Why this does not cover a later decision on the same request, if it does not."""
        for path, version in _scripts(decision):
            if self.scripts.get(path) != version:
                return f"{path} has changed since the command was approved"
        if not self.effects.issuperset(decision.effects) or _wider(decision.grant, self.grant):
            return f"it would now do more than was approved: {decision.reason}"
        return None


def consents(consent: Consent, decision: Decision) -> bool:
    if decision.grant.unconfined and not consent.unconfined:
        return False
    return consent.critical or (consent.high and decision.risk is not Risk.CRITICAL)


def _wider(grant: Grant, than: Grant) -> bool:
    return any(
        new > old if isinstance(new, bool) else not set(new) <= set(old)
        for new, old in zip(structs.astuple(grant), structs.astuple(than), strict=True)
    )


def _scripts(decision: Decision) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Any file that code names may be its script. No writer can forge a change time."""
    for part in decision.analysis.parts:
        if any(effect.kind is Kind.CODE for effect in part.effects):
            named = (effect.target for effect in part.effects if effect.kind is Kind.READ)
            for path in filter(None, (part.path, *named)):
                with suppress(OSError):
                    status = os.stat(path)
                    if stat.S_ISREG(status.st_mode):
                        yield path, (status.st_ino, status.st_size, status.st_ctime_ns)
