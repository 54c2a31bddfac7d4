"""Rules that change no verdict. Each finding rests on a proof, and an example only shows it."""

from collections.abc import Iterator

from reach_sandbox.audit.covering import are_apart
from reach_sandbox.audit.lint_case import Case, Shows, cited
from reach_sandbox.audit.report import Finding, Severity
from reach_sandbox.audit.samples import rule_samples
from reach_sandbox.effects.model import Effect, Part
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.paths import PATH_KINDS, split_glob
from reach_sandbox.policy.rules import EffectPattern, Keyword, Rule
from reach_sandbox.policy.territory import Zone

_ANY_PROGRAM = Part("", None, (), ())


def idle_rules(case: Case) -> Iterator[Finding]:
    overlaps = _Overlaps(case)
    for rule in case.rules:
        found = (
            overlaps.repeated(rule)
            or _excepted_away(case, rule)
            or _on_a_protected_path(case, rule)
            or overlaps.overruled(rule)
            or overlaps.shadowed(rule)
        )
        if found:
            yield found


class _Overlaps:
    def __init__(self, case: Case) -> None:
        self._case, self._side, self._covering = case, case.side, case.side.covering
        rules = case.policy.rules
        self._position = {id(rule): at for at, rule in enumerate(rules)}
        self._last_in_file = {rule.origin.file: at for at, rule in enumerate(rules)}
        self._first = {_meaning(rule): rule for rule in reversed(rules)}

    def repeated(self, rule: Rule) -> Finding | None:
        first = self._first[_meaning(rule)]
        return None if first is rule else self._duplicate(rule, first)

    def overruled(self, rule: Rule) -> Finding | None:
        for other in self._rivals(rule, self._case.restrictions.candidates(rule)):
            if rule.verdict is Verdict.ASK:
                wins = other.verdict is Verdict.DENY and self._covering.covers(other, rule)
            else:  # under an ask rule, a grant still says what a yes gives
                decides = other.verdict is Verdict.DENY or not rule.grant
                wins = decides and self._covering.overrides(other, rule)
            if wins:
                message = f"{cited(rule)} never decides: {cited(other)} ({other.origin}) wins"
                advice = "remove it, or leave its commands out of that rule with except"
                return self._finding("unreachable-rule", message, advice, rule, other)
        return None

    def shadowed(self, rule: Rule) -> Finding | None:
        covers, audience = self._covering.covers, self._side.audience
        for other in self._rivals(rule, self._side.like(rule)):
            if not covers(other, rule):
                continue
            if audience(other) != audience(rule) or not covers(rule, other):
                message = f"{cited(rule)} adds nothing to {cited(other)} ({other.origin})"
                advice = "remove it, or narrow the other rule"
                return self._finding("shadowed-rule", message, advice, rule, other)
            if self._position[id(other)] < self._position[id(rule)]:
                return self._duplicate(rule, other)
        return None

    def _rivals(self, rule: Rule, candidates: Iterator[Rule]) -> Iterator[Rule]:
        """Those that bind all whom it binds. A file is not at fault for one that extends it."""
        last = self._last_in_file[rule.origin.file]
        for other in candidates:
            known_to_it = other is not rule and self._position[id(other)] <= last
            if known_to_it and self._case.binds_all(other, rule):
                yield other

    def _duplicate(self, rule: Rule, first: Rule) -> Finding:
        message = f"{cited(rule)} repeats {cited(first)} ({first.origin})"
        return self._finding("duplicate-rule", message, "remove one of them", rule, first)

    def _finding(self, code: str, message: str, advice: str, rule: Rule, other: Rule) -> Finding:
        finding = Finding(code, Severity.WARNING, message, rule.origin, advice)
        return _shown(
            self._case, finding, rule, lambda _, matching: rule in matching and other in matching
        )


def _excepted_away(case: Case, rule: Rule) -> Finding | None:
    covering, allows = case.side.covering, rule.verdict is Verdict.ALLOW
    for gap in rule.exceptions:
        if are_apart(gap, rule.pattern):
            continue
        # A deny pattern matches more than the same words do as its exception: `git push -v`.
        takes_all = covering.generously if allows else covering.strictly
        if takes_all(gap, rule.pattern) and (allows or isinstance(gap, EffectPattern)):
            severity = Severity.WARNING if allows else Severity.ERROR
            message = f"{cited(rule)} matches nothing: its exception {gap} takes it all back"
            finding = Finding("unreachable-rule", severity, message, rule.origin, "narrow except")
            return _shown(case, finding, rule, lambda got, _: got.verdict != rule.verdict)
    return None


def _on_a_protected_path(case: Case, rule: Rule) -> Finding | None:
    pattern, territory = rule.pattern, case.side.covering.territory
    if rule.verdict is Verdict.DENY or not isinstance(pattern, EffectPattern):
        return None
    if pattern.kind not in PATH_KINDS or pattern.target in tuple(Keyword):
        return None
    base, _ = split_glob(pattern.target, territory.anchor, territory.home)
    if territory.zone(Effect(pattern.kind, base), _ANY_PROGRAM) is not Zone.PROTECTED:
        return None
    message = f"{cited(rule)} never decides: {base} is protected, which no rule changes"
    advice = "remove it; a program that logs in with such files needs grant: {credentials: true}"
    finding = Finding("unreachable-rule", Severity.WARNING, message, rule.origin, advice)
    return _shown(case, finding, rule, lambda got, _: got.verdict is Verdict.DENY)


def _shown(case: Case, finding: Finding, rule: Rule, shows: Shows) -> Finding:
    lines = () if case.is_spent else rule_samples(rule)
    return case.confirmed(finding, [rule], lines, shows) or finding


def _meaning(rule: Rule) -> object:
    parts = frozenset(rule.subjects), frozenset(rule.exceptions)
    return rule.verdict, rule.pattern, rule.grant, *parts
