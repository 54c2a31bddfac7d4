"""The gaps through which taking something away permits more.

A line has one sandbox, and is held back if one part would get another's grant. With the grant
gone, that objection goes too. Nor is it raised for a line that a rule asks about anyway.
"""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

from reach_sandbox.audit.diff_gaps import Gap, Topic, gap_at, new_under_deny
from reach_sandbox.audit.diff_refusal import Refusals
from reach_sandbox.audit.diff_side import Audience, Side, gives_access
from reach_sandbox.audit.samples import command_line, rule_samples, samples
from reach_sandbox.effects.model import Kind
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rules import CommandPattern, EffectPattern, Keyword, Rule

_FEW = 4
_UNKNOWN_WORD = '"$(cat example)"'
_ON_AN_UNKNOWN_TARGET = {Kind.READ: "cat", Kind.WRITE: "touch", Kind.DELETE: "rm", Kind.NET: "curl"}


def sharing_gaps(strict: Side, lax: Side) -> Iterator[Gap]:
    refusals = cache(partial(Refusals, lax))
    for rule in filter(gives_access, strict.allows):
        audience = strict.audience(rule)
        if alike := _is_granted_alike(rule, strict, lax):
            audience = lax.lacks(rule, audience, lax.covering.covers)
        audience = lax.leaves_open(rule, audience)
        if audience and (audience := audience & refusals().may_allow(rule, alike)):
            yield gap_at(Topic.SHARING, rule, audience, partial(_shared_lines, rule, lax))

    givers = [rule for rule in strict.allows if _may_go_beyond(rule)]
    held_back: Audience = 0
    for rule in givers:
        held_back |= strict.audience(rule)
    for rule, audience in new_under_deny(strict, lax, Verdict.DENY):
        if (audience := audience & held_back) and (audience := audience & refusals().doubt(rule)):
            yield gap_at(Topic.DOUBT, rule, audience, partial(_doubtful_lines, rule, givers, lax))


def _is_granted_alike(rule: Rule, strict: Side, lax: Side) -> bool:
    """A path that is now protected drops out of every grant."""
    paths = rule.grant.read + rule.grant.write + rule.grant.socket if rule.grant else ()
    if strict.policy.protected == lax.policy.protected:
        return True
    return strict.covering.territory.granted(paths) == lax.covering.territory.granted(paths)


def _may_go_beyond(rule: Rule) -> bool:
    """Whether it lets a part earn something that the rest of its line must earn too."""
    pattern = rule.pattern
    changes = isinstance(pattern, EffectPattern) and pattern.kind in (Kind.WRITE, Kind.DELETE)
    return gives_access(rule) or (changes and getattr(pattern, "target", "") != Keyword.WORKSPACE)


def _shared_lines(giver: Rule, side: Side) -> Iterator[str]:
    others = (samples(rule.pattern)[0] for rule in reversed(side.allows) if not gives_access(rule))
    for partner in dict.fromkeys(("touch example", *islice(others, _FEW))):
        yield from (f"{line}; {partner}" for line in rule_samples(giver))


def _doubtful_lines(rule: Rule, givers: list[Rule], side: Side) -> Iterator[str]:
    pattern = rule.pattern
    if isinstance(pattern, CommandPattern):
        program = command_line(pattern).partition(" ")[0]
    else:
        program = _ON_AN_UNKNOWN_TARGET.get(pattern.kind, "")
    for giver in givers[:_FEW]:
        yield from (f"{line}; {program} {_UNKNOWN_WORD}" for line in _shared_lines(giver, side))
