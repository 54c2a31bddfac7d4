"""Tries one subject's rules on one part of a line."""

from collections.abc import Sequence
from functools import lru_cache

from reach_sandbox.effects import Programs
from reach_sandbox.effects.model import Effect, Kind, Part
from reach_sandbox.policy.bound import BoundRule, CommandRule, EffectRule
from reach_sandbox.policy.command_match import Match
from reach_sandbox.policy.findings import Cause, Claim, Judged, Objection, wraps
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rulebook import ANYTHING, RUN, rulebook_for
from reach_sandbox.policy.rules import CommandPattern, EffectPattern, Policy
from reach_sandbox.policy.territory import Territory, Zone


class _Rules[R: BoundRule]:
    def __init__(self, rules: list[R]) -> None:
        self.restricting = [one for one in rules if one.rule.verdict is not Verdict.ALLOW]
        self.allowing = [one for one in rules if one.rule.verdict is Verdict.ALLOW]


class Trial:
    def __init__(
        self, policy: Policy, subject: str, territory: Territory, programs: Programs
    ) -> None:
        self._otherwise = policy.otherwise
        self._territory, self._programs = territory, programs
        self._rulebook = rulebook_for(policy, subject)
        self._effect_rules = {kind: self._bind_effect_rules(kind) for kind in Kind}
        self._command_rules = lru_cache(maxsize=4096)(self._bind_command_rules)

    def judge(self, part: Part, earlier: list[Judged], objections: list[Objection]) -> Judged:
        """Try the rules on one part, and add what speaks against it to `objections`."""
        admitting: Sequence[CommandRule] = ()
        asked = False
        if part.program or any(effect.kind is Kind.CODE for effect in part.effects):
            rules = self._command_rules(part.program or ANYTHING)
            for rule in rules.restricting:
                if match := rule.catches(part):
                    objections.append(_objection(rule, match, part))
                    asked |= match is Match.YES
            if rules.allowing:
                admitting = [rule for rule in rules.allowing if rule.admits(part)]
            if part.elevated:
                admitting = [*admitting, *_rules_that_elevate(part, earlier)]

        claims, permits = [], list[BoundRule](admitting)
        for effect in part.effects:
            claim = self._claim(part, effect, admitting, asked, objections)
            claims.append(claim)
            permits += claim.permits
        judged = Judged(part, claims, permits)
        if judged.leaves_sandbox and not asked and not any(map(_grants_unconfined, permits)):
            objections.append(Objection(self._otherwise, Cause.UNCONFINED, part))
        return judged

    def _claim(
        self,
        part: Part,
        effect: Effect,
        admitting: Sequence[CommandRule],
        asked: bool,
        objections: list[Objection],
    ) -> Claim:
        zone = self._territory.zone(effect, part)
        rules = self._effect_rules[effect.kind]
        permits: list[BoundRule] = [one for one in rules.allowing if one.covers(part, effect, zone)]
        if admitting:
            permits += [one for one in admitting if one.covers(part, effect, zone)]
        claim = Claim(effect, zone, permits)
        if zone in _FORBIDDEN:
            objections.append(Objection(Verdict.DENY, Cause.FORBIDDEN, part, claim))
            return claim

        # An `ask` rule takes the place of `otherwise`, but only for what it names.
        settled = asked and not effect.redirect
        for rule in rules.restricting:
            if match := rule.catches(part, effect, zone):
                objections.append(_objection(rule, match, part, claim))
                settled |= match is Match.YES
        if not permits and not settled:
            objections.append(Objection(self._otherwise, Cause.UNCOVERED, part, claim))
        return claim

    def could_stop(self, program: str) -> bool:
        """Whether any `deny` or `ask` rule could match a command that runs this program."""
        kinds = {kind for kind, rules in self._effect_rules.items() if rules.restricting}
        if self._command_rules(program).restricting or kinds & {Kind.READ, Kind.CODE}:
            return True
        usage = self._programs.get(program)
        return bool(kinds and usage and not usage.reader)

    def _bind_effect_rules(self, kind: Kind) -> _Rules[EffectRule]:
        return _Rules(
            [
                EffectRule(rule, rule.pattern, self._territory, self._programs)
                for rule in self._rulebook.binding(kind.value)
                if isinstance(rule.pattern, EffectPattern)
            ]
        )

    def _bind_command_rules(self, program: str) -> _Rules[CommandRule]:
        return _Rules(
            [
                CommandRule(rule, rule.pattern, self._territory, self._programs)
                for rule in self._rulebook.binding(RUN, program)
                if isinstance(rule.pattern, CommandPattern)
            ]
        )


_FORBIDDEN = frozenset({Zone.PROTECTED, Zone.KEEPER})


def _objection(rule: BoundRule, match: Match, part: Part, claim: Claim | None = None) -> Objection:
    if match is Match.YES:
        return Objection(rule.rule.verdict, Cause.RULE, part, claim, rule)
    return Objection(Verdict.ASK, Cause.DOUBT, part, claim, rule)


def _rules_that_elevate(part: Part, earlier: list[Judged]) -> list[CommandRule]:
    """`allow: ls` never matches through sudo, but `allow: sudo ls` is about the `ls` too."""
    for wrapper in reversed(earlier):
        if not wrapper.part.elevated:
            break
        if wraps(wrapper.part, part) and part.trusted:
            rules = filter(_grants_unconfined, wrapper.permits)
            return [rule for rule in rules if isinstance(rule, CommandRule)]
    return []


def _grants_unconfined(permit: BoundRule) -> bool:
    return permit.rule.grant is not None and permit.rule.grant.unconfined
