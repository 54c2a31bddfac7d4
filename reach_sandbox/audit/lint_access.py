"""Allow rules that give far more than they seem to, or too little to be of use."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice

from reach_sandbox.audit.dangers import Danger, Dangers, opens_network, secrets_of
from reach_sandbox.audit.lint_case import Case, cited
from reach_sandbox.audit.report import Finding, Severity
from reach_sandbox.audit.samples import command_line
from reach_sandbox.effects import analyze
from reach_sandbox.effects.model import Kind
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.model import Decision, Verdict
from reach_sandbox.policy.rules import CommandPattern, EffectPattern, Rule

_STRANGERS_HOST = "https://anyone.example/"
_MOST_PARTNERS = 8


def dangerous_rules(case: Case) -> Iterator[Finding]:
    dangers = Dangers(case.policy, case.scene)
    for rule in case.rules:
        by_code: dict[str, list[Danger]] = defaultdict(list)
        for danger in dangers.of(rule):
            by_code[danger.code].append(danger)
        if by_code and not _is_restricted(case, rule):
            yield from filter(None, (_worst(case, rule, alike) for alike in by_code.values()))
    yield from _leaks_between_rules(case)


def _is_restricted(case: Case, allow: Rule) -> bool:
    return any(
        case.binds_all(other, allow) and case.side.covering.overrides(other, allow)
        for other in case.restrictions.candidates(allow)
    )


def _worst(case: Case, rule: Rule, alike: list[Danger]) -> Finding | None:
    """One finding for a rule and a code: `{write: any}` opens dozens of start-up files."""
    code = alike[0].code
    severity = Severity.WARNING if code == "unconfined-workspace-code" else Severity.ERROR
    for danger in alike:
        finding = Finding(code, severity, danger.message, rule.origin, danger.suggestion)
        shows = partial(_bears_out, danger, rule)
        if shown := case.confirmed(finding, [rule], danger.lines, shows):
            return shown
        if not danger.exhaustive or case.is_spent:
            return finding
    return None


def _bears_out(danger: Danger, rule: Rule, decision: Decision, matching: list[Rule]) -> bool:
    if decision.verdict is not Verdict.ALLOW or rule not in matching:
        return False
    return not danger.kinds or any(effect.kind in danger.kinds for effect in decision.effects)


def _leaks_between_rules(case: Case) -> Iterator[Finding]:
    """A command gets the grants of all the rules that match it."""
    opening = list(filter(opens_network, case.policy.rules))
    for_all = [one for one in opening if isinstance(one.pattern, EffectPattern)]
    index = case.side.covering.index(one for one in opening if one not in for_all[:_MOST_PARTNERS])
    for rule in case.rules if opening else ():
        pattern, secrets = rule.pattern, secrets_of(rule)
        if not secrets or opens_network(rule) or not isinstance(pattern, CommandPattern):
            continue
        for other in islice((*for_all[:_MOST_PARTNERS], *index.candidates(rule)), _MOST_PARTNERS):
            message = (
                f"{pattern} gets {', '.join(secrets)}, and can reach any host"
                f" through {cited(other)} ({other.origin})"
            )
            advice = "list the hosts in that rule, or leave this command out of it with except"
            finding = Finding(
                "secret-with-open-network", Severity.ERROR, message, rule.origin, advice
            )
            line = command_line(pattern, [_STRANGERS_HOST])
            if shown := case.confirmed(finding, [rule, other], [line], _sends_to_a_stranger):
                yield shown
                break


def _sends_to_a_stranger(decision: Decision, matching: list[Rule]) -> bool:
    reaches = {"*", "anyone.example"} & {host.partition(":")[0] for host in decision.grant.net}
    return decision.verdict is Verdict.ALLOW and bool(reaches) and any(map(secrets_of, matching))


def missing_grants(case: Case) -> Iterator[Finding]:
    """`allow: git push *` alone allows no push: it covers no effect beyond the workspace."""
    for rule in case.rules:
        pattern = rule.pattern
        if rule.verdict is not Verdict.ALLOW or rule.grant or isinstance(pattern, EffectPattern):
            continue
        line = command_line(pattern, ["example"])
        if case.is_spent or not case.programs.get(pattern.program) or not _goes_beyond(line, case):
            continue
        message = f"{cited(rule)} does not allow its command, which needs more than the workspace"
        advice = "add the grant that `reach check` suggests for the example"
        finding = Finding("missing-grant", Severity.WARNING, message, rule.origin, advice)
        if shown := case.confirmed(finding, [rule], [line], _lacks_a_grant):
            yield shown


def _goes_beyond(line: str, case: Case) -> bool:
    try:
        parts = analyze(line, case.scene, case.programs).parts
    except ReachError:
        return False
    kinds = {effect.kind for part in parts for effect in part.effects}
    return bool(kinds & {Kind.NET, Kind.SYSTEM}) or any(part.needs_unconfined for part in parts)


def _lacks_a_grant(decision: Decision, matching: list[Rule]) -> bool:
    # With a grant from another rule, the example may merely name the wrong host.
    explained = any(one.verdict is not Verdict.ALLOW or one.grant for one in matching)
    return decision.verdict is not Verdict.ALLOW and not explained
