"""Where a proof that `lax` permits no more than `strict` fails. No gaps, and it is proved.

Each gap comes with lines that may show it to be real. Swap the policies to learn what is tighter.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import partial
from typing import get_args

import yaml
from msgspec import Struct

from reach_sandbox.audit.diff_side import Audience, Side
from reach_sandbox.audit.samples import command_line, quoted, rule_samples, samples
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.programs import _read, _yaml_files
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rules import (
    CommandPattern,
    EffectPattern,
    Isolation,
    Keyword,
    Origin,
    Policy,
    Rule,
)

_UNCOVERED = ("rm example", "python3 script.py", "curl https://example.com/", "sudo true")


class Topic(StrEnum):
    ALLOW = "allow"
    """`lax` has an allow rule that `strict` lacks."""
    RESTRICTION = "restriction"
    """`strict` has a deny or ask rule that `lax` lacks."""
    ASK = "ask"
    """`lax` has an ask rule where `strict` leaves it to `otherwise: deny`."""
    SHARING = "sharing"
    """`strict` has a grant that `lax` lacks, and that held back the lines that would share it."""
    OTHERWISE = "otherwise"
    ISOLATION = "isolation"
    PROTECTED = "protected"
    PROGRAMS = "programs"


class Gap(Struct, frozen=True):
    topic: Topic
    about: str
    audience: Audience
    lines: Callable[[], Iterable[str]]
    origin: Origin | None = None


def gap_at(topic: Topic, rule: Rule, audience: Audience, lines: Callable[[], Iterable[str]]) -> Gap:
    return Gap(topic, f"`{rule.verdict}: {rule.pattern}`", audience, lines, rule.origin)


def direct_gaps(strict: Side, lax: Side) -> Iterator[Gap]:
    yield from _in_settings(strict, lax)
    yield from _in_protected(strict, lax)
    yield from _in_programs(strict, lax)
    covering = lax.covering
    for rule in strict.restrictions:
        if audience := lax.lacks(rule, strict.audience(rule), covering.covers):
            yield gap_at(Topic.RESTRICTION, rule, audience, partial(_lines, rule, lax))
    for rule in lax.allows:
        audience = strict.lacks(rule, lax.audience(rule), covering.covers)
        if audience := lax.leaves_open(rule, audience):
            yield gap_at(Topic.ALLOW, rule, audience, partial(_lines, rule, strict))
    for rule, audience in new_under_deny(strict, lax, Verdict.ASK):
        yield gap_at(Topic.ASK, rule, audience, partial(_lines, rule, strict))


def new_under_deny(strict: Side, lax: Side, verdict: Verdict) -> Iterator[tuple[Rule, Audience]]:
    """The rules of `lax` that catch more than those of `strict`, if both deny by default."""
    if strict.policy.otherwise is lax.policy.otherwise is Verdict.DENY:
        for rule in (one for one in lax.restrictions if one.verdict is verdict):
            if audience := strict.lacks(rule, lax.audience(rule), lax.covering.catches_all):
                yield rule, audience


def _lines(rule: Rule, other: Side) -> Iterator[str]:
    """Where a rule outdoes its counterpart only in what that leaves out, look there."""
    yield from rule_samples(rule)
    if rule.verdict is not Verdict.ALLOW and isinstance(rule.pattern, CommandPattern):
        yield f"{command_line(rule.pattern)} example"  # it matches longer commands too
    for counterpart in other.like(rule):
        for exception in counterpart.exceptions:
            yield from samples(exception)


def _in_settings(strict: Side, lax: Side) -> Iterator[Gap]:
    was, now = strict.policy, lax.policy
    if (was.otherwise, now.otherwise) == (Verdict.DENY, Verdict.ASK):
        yield Gap(Topic.OTHERWISE, "`otherwise`", lax.everyone, lambda: _UNCOVERED)
    levels = get_args(Isolation)
    if levels.index(now.isolation) > levels.index(was.isolation):

        def code() -> Iterator[str]:
            yield from samples(EffectPattern(Kind.CODE, Keyword.ANY))
            yield from (samples(rule.pattern)[0] for rule in lax.allows)

        yield Gap(Topic.ISOLATION, "`isolation`", lax.everyone, code)


def _in_protected(strict: Side, lax: Side) -> Iterator[Gap]:
    def as_rule(path: str) -> Rule:
        target = f"./{path}" if path in tuple(Keyword) else path
        return Rule(Verdict.DENY, EffectPattern(Kind.READ, target), Origin("", 0))

    kept = set(lax.policy.protected)
    gone = [path for path in strict.policy.protected if path not in kept]
    index = lax.covering.index(map(as_rule, lax.policy.protected if gone else ()))
    for path in gone:
        rule = as_rule(path)
        if not any(lax.covering.covers(one, rule) for one in index.candidates(rule)):
            yield Gap(Topic.PROTECTED, f"`{path}`", lax.everyone, partial(rule_samples, rule))


def _in_programs(strict: Side, lax: Side) -> Iterator[Gap]:
    def lines(name: str) -> Iterator[str]:
        usages = filter(None, (side.covering.programs.get(name) for side in (strict, lax)))
        words = [word for usage in usages for word in (*usage.commands, *usage.flags)]
        for word in dict.fromkeys(("", *words)):
            line = " ".join(map(quoted, filter(None, (name, word))))
            yield from (line, f"{line} example")

    was, now = _knowledge(strict.policy), _knowledge(lax.policy)
    for name in sorted(was.keys() | now.keys()):
        if was.get(name) != now.get(name):
            yield Gap(Topic.PROGRAMS, f"`{name}`", lax.everyone, partial(lines, name))


def _knowledge(policy: Policy) -> dict[str, list[str]]:
    """What the policy says of each program, whatever the files' place and layout."""
    entries = defaultdict(list)
    for path in (path for one in policy.programs for path in _yaml_files(one)):
        root = yaml.compose(_read(path), yaml.BaseLoader)
        for names, entry in root.value if root else ():
            for name in names.value.split():
                entries[name].append(repr(entry))
    return entries
