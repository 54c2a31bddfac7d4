"""The gaps through which taking something away permits more.

A line has one sandbox, and is held back if one part would get another's grant. With the grant
gone, that objection goes too. Nor is it raised for a line that a rule asks about anyway.
"""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

from reach_sandbox.audit.diff_gaps import Gap, Topic, gap_at
from reach_sandbox.audit.diff_refusal import Refusals
from reach_sandbox.audit.diff_side import Side, gives_access
from reach_sandbox.audit.samples import rule_samples, samples
from reach_sandbox.policy.rules import Rule

_FEW = 4


def sharing_gaps(strict: Side, lax: Side) -> Iterator[Gap]:
    refusals = cache(partial(Refusals, lax))
    for rule in filter(gives_access, strict.allows):
        audience = strict.audience(rule)
        if alike := _is_granted_alike(rule, strict, lax):
            audience = lax.lacks(rule, audience, lax.covering.covers)
        audience = lax.leaves_open(rule, audience)
        if audience and (audience := audience & refusals().may_allow(rule, alike)):
            yield gap_at(Topic.SHARING, rule, audience, partial(_shared_lines, rule, lax))


def _is_granted_alike(rule: Rule, strict: Side, lax: Side) -> bool:
    """A path that is now protected drops out of every grant."""
    paths = rule.grant.read + rule.grant.write + rule.grant.socket if rule.grant else ()
    if strict.policy.protected == lax.policy.protected:
        return True
    return strict.covering.territory.granted(paths) == lax.covering.territory.granted(paths)


def _shared_lines(giver: Rule, side: Side) -> Iterator[str]:
    others = (samples(rule.pattern)[0] for rule in reversed(side.allows) if not gives_access(rule))
    for partner in dict.fromkeys(("touch example", *islice(others, _FEW))):
        yield from (f"{line}; {partner}" for line in rule_samples(giver))
