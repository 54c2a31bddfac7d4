"""Findings in words, and how dangerous they are."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from reach_sandbox.effects.model import Effect, Kind
from reach_sandbox.policy.effect_match import is_env_file
from reach_sandbox.policy.findings import Cause, Claim, Judged, Objection
from reach_sandbox.policy.model import Grant, PartVerdict, Risk, Verdict
from reach_sandbox.policy.territory import Territory, Zone

_MOST_REASONS = 3
_LONGEST_QUOTE = 60
_VERBS = {Kind.READ: "reads", Kind.WRITE: "writes", Kind.DELETE: "deletes"}
_PLACES = {
    Zone.INSIDE: "in the workspace",
    Zone.COMMON: "outside the workspace",
    Zone.OUTSIDE: "outside the workspace",
    Zone.GUARDED: "git's hooks or config",
    Zone.VITAL: "the workspace or its history",
    Zone.PROTECTED: "a protected path",
    Zone.KEEPER: "reach's own policy, state or installation",
}


def risk_of(parts: Iterable[Judged]) -> Risk:
    risk = Risk.READ
    for judged in parts:
        if judged.part.elevated:
            return Risk.CRITICAL
        if judged.part.needs_unconfined:
            risk = Risk.HIGH
        for claim in judged.claims:
            kind = claim.effect.kind
            if kind is Kind.READ:
                continue
            if _is_critical(claim):
                return Risk.CRITICAL
            if kind is not Kind.WRITE or claim.zone is not Zone.INSIDE:
                risk = Risk.HIGH
            elif risk is Risk.READ:
                risk = Risk.WRITE
    return risk


def _is_critical(claim: Claim) -> bool:
    if claim.effect.kind is Kind.DELETE and claim.effect.recursive:
        return claim.zone not in (Zone.INSIDE, Zone.UNKNOWN, Zone.GUARDED)
    return claim.zone is Zone.VITAL


def why_allowed(parts: Sequence[Judged], risk: Risk) -> str:
    if risk is Risk.READ:
        return "only reads"
    if risk is Risk.WRITE:
        return "only edits the workspace"
    claims = (claim for judged in parts for claim in judged.claims)
    deeds = [_deed(claim) for claim in claims if claim.effect.kind is not Kind.READ]
    return f"{_list(deeds or ['runs outside the sandbox'])}, as the policy allows"


def why_refused(objections: Sequence[Objection], territory: Territory) -> str:
    """The gravest come first, so that they are never among the "more"."""
    ranked = sorted(objections, key=lambda one: not (one.claim and _is_critical(one.claim)))
    # Several rules may object to one effect. The first says enough.
    firsts: dict[object, Objection] = {}
    for one in ranked:
        firsts.setdefault(one.claim.effect if one.claim else one, one)
    return _list(_complaint(objection, territory) for objection in firsts.values())


def at_stake(parts: Sequence[Judged]) -> str:
    """For a critical risk: the first path that would be lost, or else what runs as another user."""
    claims = (claim for judged in parts for claim in judged.claims)
    lost = (claim.effect.target for claim in claims if _is_critical(claim))
    elevated = (judged.part.program for judged in reversed(parts) if judged.part.elevated)
    return next(filter(None, chain(lost, elevated)), "critical")


def each_part(
    parts: Sequence[Judged], objections: Sequence[Objection], territory: Territory
) -> list[PartVerdict]:
    against: dict[int, list[Objection]] = defaultdict(list)
    for objection in objections:
        against[id(objection.part)].append(objection)
    verdicts = []
    for judged in parts:
        if decisive := strictest(against[id(judged.part)]):
            verdict, reason = decisive[0].verdict, why_refused(decisive, territory)
            rules = [one.rule for one in decisive if one.rule]
        else:
            verdict, reason = Verdict.ALLOW, why_allowed([judged], risk_of([judged]))
            rules = list(judged.permits)
        citations = tuple({rule.citation: None for rule in rules})
        part = judged.part
        verdicts.append(PartVerdict(part.text, verdict, reason, part.effects, citations))
    return verdicts


def strictest(objections: Sequence[Objection]) -> Sequence[Objection]:
    """Among denials, those that no allow rule could lift are the ones to tell."""
    denials = [one for one in objections if one.verdict is Verdict.DENY]
    final = [one for one in denials if one.cause in (Cause.RULE, Cause.FORBIDDEN)]
    return final or denials or objections


def describe_effect(effect: Effect) -> str:
    target = effect.target or ("any host" if effect.kind is Kind.NET else "what is not known yet")
    beneath = " (some of what is in it)" if effect.partial else " (and all in it)"
    return f"{effect.kind} {target}{beneath if effect.recursive and effect.target else ''}"


def describe_access(grant: Grant) -> str:
    kinds = {
        "reading": grant.read,
        "writing": grant.write,
        "connecting to": tuple("any host" if host == "*" else host for host in grant.net),
        "the socket": grant.socket,
        "the variable": tuple(dict.fromkeys(grant.env + grant.secret)),
        "the credentials": tuple(
            "of the program" if one == "*" else one for one in grant.credentials
        ),
    }
    access = [f"{kind} {', '.join(items)}" for kind, items in kinds.items() if items]
    if grant.unconfined:
        access = ["running unconfined", *(one for one in access if one.startswith("the variable"))]
    return " and ".join(access)


def _complaint(objection: Objection, territory: Territory) -> str:
    part, claim = objection.part, objection.claim
    deed = _deed(claim) if claim else ""
    if objection.rule:
        rule = objection.rule.rule
        matches = "may match" if objection.cause is Cause.DOUBT else "matches"
        found = f"{matches} `{rule.verdict}: {rule.pattern}`"
        found = f"{deed}, which {found}" if deed else found
        return f"{found}: {rule.why}" if rule.why else found
    match objection.cause:
        case Cause.UNCONFINED if part.elevated:
            return f"runs `{_brief(part.text)}` as another user, outside the sandbox"
        case Cause.UNCONFINED:
            return f"runs {part.program}, which works only outside the sandbox"
        case Cause.SECRET:
            return f"uses ${objection.detail}, which looks like a secret"
        case Cause.REQUESTED:
            return f"asks for {objection.detail}"
        case Cause.SILENCED:
            return "reads files that are known only when it runs, and hides it if that fails"
        case Cause.BASIC:
            return (
                "runs code on a host without namespaces, where it could change file modes and "
                "git's hooks, sees other processes, and has no /tmp, /dev/shm or loopback"
            )
        case Cause.SHARING:
            return (
                f"a line has one sandbox, so `{_brief(part.text)}` would get "
                f"access that it did not earn ({objection.detail})"
            )
        case Cause.FORBIDDEN if claim and claim.zone is Zone.KEEPER:
            return f"{deed}, which no job may change"
        case Cause.UNCOVERED if claim and objection.verdict is Verdict.ASK:
            return deed + _wider_access(claim, territory)
    return deed


def _deed(claim: Claim) -> str:
    kind, target = claim.effect.kind, claim.effect.target
    if kind is Kind.CODE:
        return f"runs code ({target})" if target else "runs code"
    if kind is Kind.SYSTEM:
        return f"changes the system ({target})" if target else "changes the system"
    if kind is Kind.NET:
        return f"uses the network ({target})" if target else "uses the network"
    if target is None:
        return f"{_VERBS[kind]} files that are known only when it runs"
    place = _PLACES[claim.zone]
    if kind is not Kind.DELETE and not claim.permits and is_env_file(target):
        place = place if claim.zone in (Zone.PROTECTED, Zone.KEEPER) else "a file of secrets"
    return f"{_VERBS[kind]} {place} ({target})"


def _wider_access(claim: Claim, territory: Territory) -> str:
    """Whoever is asked must know when a yes opens more than the path that was named."""
    effect = claim.effect
    if (
        effect.kind is Kind.READ
        or not effect.target
        or claim.zone not in (Zone.OUTSIDE, Zone.VITAL)
    ):
        return ""
    place = territory.place_of_change(effect.target, effect)
    if place == effect.target or territory.is_inside(place):
        return ""
    return f", which needs all of {place} writable"


def _list(reasons: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(reasons))
    more = len(distinct) - _MOST_REASONS
    return "; ".join(distinct[:_MOST_REASONS]) + (f"; and {more} more" if more > 0 else "")


def _brief(text: str) -> str:
    """Cut between words, since half a secret would no longer be recognised as one."""
    if "\n" not in text and len(text) <= _LONGEST_QUOTE:
        return text
    return f"{text.split(maxsplit=1)[0]} ..."
