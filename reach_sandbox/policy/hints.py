"""The narrowest rules that would allow a refused command, as lines of YAML."""

import glob
import json
import re
import shlex
from collections.abc import Sequence

from msgspec import structs

from reach_sandbox.effects.model import Effect, Kind, Part
from reach_sandbox.policy.effect_match import host_name
from reach_sandbox.policy.findings import Cause, Judged, Objection, wraps
from reach_sandbox.policy.grants import NOTHING, Granter
from reach_sandbox.policy.model import Grant
from reach_sandbox.policy.paths import PATH_KINDS
from reach_sandbox.policy.rules import Keyword
from reach_sandbox.policy.spelling import is_plain
from reach_sandbox.policy.territory import Territory
from reach_worker.paths import within

_MOST_RULES = 8
_LONGEST_WORD = 80
_BEYOND_ALLOWING = (Cause.RULE, Cause.DOUBT, Cause.FORBIDDEN, Cause.BASIC, Cause.SILENCED)


def suggest(
    parts: Sequence[Judged],
    objections: Sequence[Objection],
    needs: Grant,
    granter: Granter,
    territory: Territory,
) -> str:
    """Empty if adding allow rules would not help, or if too many would be needed."""
    if len(objections) > _MOST_RULES or any(one.cause in _BEYOND_ALLOWING for one in objections):
        return ""
    secrets = tuple(one.detail for one in objections if one.cause is Cause.SECRET)
    earned = [granter.merge(granter.further(judged)) for judged in parts]
    needed = [_needed(judged, own) for judged, own in zip(parts, earned, strict=True)]
    line = granter.merge([*needed, needs, Grant(secret=secrets)])

    rules, previous = [], None
    for judged, own in zip(parts, needed, strict=True):
        part = judged.part
        if part.elevated and previous and previous.elevated and wraps(previous, part):
            continue  # the rule for its `sudo` covers it
        if part.elevated and not part.needs_unconfined:
            return ""  # it is nested deeper under `sudo`, where no allow rule reaches
        previous = part
        against = [one for one in objections if one.part is part]
        effects = [one.claim.effect for one in against if one.claim]
        on_paths = [effect for effect in effects if _needs_rule_on_path(effect, part)]
        rules += [_effect_rule(effect, territory) for effect in on_paths]
        # Some part must earn what the request asks for.
        must_earn = needs != NOTHING and judged is parts[0]
        free = judged.shares_freely(line) and not must_earn
        shared = NOTHING if free else granter.unearned(line, own)
        if len(on_paths) < len(against) or shared != NOTHING:
            grant = structs.replace(own, read=(), write=(), create=(), socket=(), secret=secrets)
            grant = structs.replace(grant, env=part.assigned)
            rules.append(_command_rule(part, granter.merge([grant, shared]), territory))
    return "\n".join(dict.fromkeys(rules)) if all(rules) and len(rules) <= _MOST_RULES else ""


def _needs_rule_on_path(effect: Effect, part: Part) -> bool:
    """Otherwise a rule on the command covers it, and is the narrower of the two."""
    unnamed = effect.target is None and None not in part.args and not effect.redirect
    return effect.kind in PATH_KINDS and not unnamed


def _needed(judged: Judged, earned: Grant) -> Grant:
    """A yes gives the whole network, but a rule need name only the hosts."""
    if judged.part.credentials:
        # Their hosts are in config files, and ssh cannot go through a proxy.
        return structs.replace(earned, credentials=("*",))
    hosts = [host_name(one.target or "*") for one in judged.part.effects if one.kind is Kind.NET]
    return structs.replace(earned, net=tuple(hosts)) if earned.net == ("*",) and hosts else earned


def _effect_rule(effect: Effect, territory: Territory) -> str:
    if effect.target is None:
        return f"- allow: {{{effect.kind}: {Keyword.ANY}}}"
    if effect.partial and effect.target == territory.workspace:
        return f"- allow: {{{effect.kind}: {Keyword.WORKSPACE}}}"  # `./**` would take in .git
    target = glob.escape(_shorten(effect.target, territory))
    if effect.recursive:
        target = f"{target.rstrip('/')}/**"
    spellable = is_plain(target) and not re.search("[${]", target)
    return f"- allow: {{{effect.kind}: {_scalar(target)}}}" if spellable else ""


def command_pattern(part: Part, territory: Territory, any_arguments: bool = False) -> str:
    """As a YAML value. Empty if no pattern can spell the program."""
    program = part.program if part.trusted else part.path and _shorten(part.path, territory)
    if not program or not re.fullmatch(r"[\w./~+@][\w./+@-]*", program):
        return ""
    return _scalar(" ".join([program, *(["*"] if any_arguments else map(_word, part.args))]))


def _command_rule(part: Part, grant: Grant, territory: Territory) -> str:
    # An argument may hold the secret's value, which must not be shown or saved.
    if not (pattern := command_pattern(part, territory, any_arguments=bool(grant.secret))):
        return ""
    if grant == NOTHING:
        return f"- allow: {pattern}"
    items = [
        f"{name}: [{', '.join(map(_scalar, values))}]"
        for name in ("read", "write", "net", "socket", "env", "secret")
        if (values := getattr(grant, name)) and (name in ("env", "secret") or not grant.unconfined)
    ]
    items += ["credentials: true"] * (bool(grant.credentials) and not grant.unconfined)
    items += ["unconfined: true"] * grant.unconfined
    return f"- {{allow: {pattern}, grant: {{{', '.join(items)}}}}}"


def _word(arg: str | None) -> str:
    if arg is None or len(arg) > _LONGEST_WORD or not is_plain(arg) or re.match(r"-\S+ |~", arg):
        return "*"
    return shlex.quote(glob.escape(arg))


def _shorten(path: str, territory: Territory) -> str:
    """Never relative: in the user's own policy, that would apply to every workspace."""
    if territory.home != "/" and within(path, territory.home) and path != territory.home:
        return f"~{path.removeprefix(territory.home)}"
    return path


def _scalar(text: str) -> str:
    plain = re.fullmatch(r"[\w./~][\w./~*=+@ -]*(?<! )", text)
    return text if plain else json.dumps(text, ensure_ascii=False)
