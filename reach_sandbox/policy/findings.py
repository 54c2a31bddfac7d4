"""What judging finds in a line, before it is summed up into one decision."""

import os
from collections.abc import Sequence
from enum import Enum

from msgspec import Struct

from reach_sandbox.effects.model import Effect, Kind, Part
from reach_sandbox.policy.bound import BoundRule
from reach_sandbox.policy.model import Grant, Verdict
from reach_sandbox.policy.territory import Zone

_READ_THE_ENVIRONMENT = frozenset(
    "env printenv set export declare typeset envsubst awk gawk mawk jq yq".split()  # noqa: SIM905
)


class Cause(Enum):
    RULE = "a deny or ask rule matches"
    DOUBT = "one may match"
    FORBIDDEN = "the path is protected or kept, whatever the rules"
    UNCOVERED = "no allow rule covers the effect"
    UNCONFINED = "no rule lets it run outside the sandbox"
    SECRET = "no rule gives it the secret"
    REQUESTED = "no rule gives it what the request asks for"
    SILENCED = "the sandbox may refuse a file that it reads, and nobody would see the error"
    BASIC = "it is code, and the host has no namespaces to hold it"
    SHARING = "it would get what another part of the line was granted"


class Claim(Struct, frozen=True):
    """One effect, and the allow rules that cover it."""

    effect: Effect
    zone: Zone
    permits: Sequence[BoundRule]


class Judged(Struct, frozen=True):
    part: Part
    claims: Sequence[Claim]
    permits: Sequence[BoundRule]
    """Every allow rule that took part, and whose grant it therefore earns."""

    @property
    def leaves_sandbox(self) -> bool:
        return self.part.needs_unconfined or self.part.elevated

    @property
    def only_reads(self) -> bool:
        """It is fully understood and, redirects aside, changes nothing."""
        effects = self.part.effects
        return not self.leaves_sandbox and all(e.kind is Kind.READ or e.redirect for e in effects)

    @property
    def roams(self) -> bool:
        """It may read files that it does not name, which only the sandbox keeps from the keys."""
        reads = (effect for effect in self.part.effects if effect.kind is Kind.READ)
        return any(effect.recursive or effect.target is None for effect in reads)

    @property
    def may_print_variables(self) -> bool:
        part = self.part
        return "$" in part.text or part.sees_host or part.program in _READ_THE_ENVIRONMENT

    def shares_freely(self, line: Grant) -> bool:
        """A reader need not earn its line's grant, unless it could read a secret with it."""
        if (line.unconfined or line.credentials) and self.roams:
            return False
        return self.only_reads and not (
            (line.secret or line.credentials) and self.may_print_variables
        )


class Objection(Struct, frozen=True):
    verdict: Verdict
    cause: Cause
    part: Part
    claim: Claim | None = None
    rule: BoundRule | None = None
    detail: str = ""


def wraps(wrapper: Part, part: Part) -> bool:
    """Whether the wrapper's arguments end with the whole of the part."""
    word, *args = wrapper.args[-len(part.args) - 1 :] or (None,)
    return word is not None and os.path.basename(word) == part.program and (*args,) == part.args
