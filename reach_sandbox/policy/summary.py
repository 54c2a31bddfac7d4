"""From all that was found in a line to one decision."""

from functools import partial

from reach_sandbox.effects.model import Analysis
from reach_sandbox.policy import advice, explain, hints
from reach_sandbox.policy.findings import Judged, Objection
from reach_sandbox.policy.grants import NOTHING, Granter
from reach_sandbox.policy.model import Decision, Grant, Risk, Verdict
from reach_sandbox.policy.territory import Territory


def sum_up(
    analysis: Analysis,
    parts: list[Judged],
    objections: list[Objection],
    grant: Grant,
    needs: Grant,
    granter: Granter,
    territory: Territory,
) -> Decision:
    effects = tuple({effect: None for judged in parts for effect in judged.part.effects})
    risk = explain.risk_of(parts)
    each_part = partial(explain.each_part, parts, objections, territory)
    if not objections:
        reason = explain.why_allowed(parts, risk)
        if risk is not Risk.CRITICAL and (grant.unconfined or grant.net or grant.socket):
            risk = Risk.HIGH
        rules = tuple({rule.citation: None for judged in parts for rule in judged.permits})
        return Decision(
            Verdict.ALLOW, risk, reason, effects, rules, grant, analysis, parts=each_part
        )

    decisive = explain.strictest(objections)
    verdict = decisive[0].verdict

    remedies: list[tuple[str, str]] = []

    def remedy() -> tuple[str, str]:
        if not remedies:
            commands = parts[: len(analysis.parts)]
            hint = hints.suggest(commands, objections, needs, granter, territory)
            remedies.append((hint, "" if hint else advice.advise(decisive, territory)))
        return remedies[0]

    return Decision(
        verdict,
        Risk.CRITICAL if risk is Risk.CRITICAL else Risk.HIGH,
        explain.why_refused(decisive, territory),
        effects,
        tuple({one.rule.citation: None for one in decisive if one.rule}),
        NOTHING if verdict is Verdict.DENY else grant,
        analysis,
        remedy=remedy,
        target=explain.at_stake(parts) if risk is Risk.CRITICAL else "",
        parts=each_part,
    )
