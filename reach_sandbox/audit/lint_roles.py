"""Roles that a rule names and nobody defined, and the other way round."""

import pwd
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from reach_sandbox.audit.lint_case import Case, cited
from reach_sandbox.audit.lint_spelling import Vocabulary
from reach_sandbox.audit.report import Finding, Severity
from reach_sandbox.policy.rules import EVERYONE


def role_mistakes(case: Case) -> Iterator[Finding]:
    members = defaultdict(list)
    for link in case.policy.roles:
        members[link.role].append(link)
    listed = {link.member for link in case.policy.roles}
    roles, is_user = Vocabulary(members), cache(_is_user)

    for rule in case.rules:
        for name in rule.subjects:
            if name != EVERYONE and name not in members and name not in listed:
                if is_user(name):
                    continue
                message = f"{cited(rule)} is for {name}, which is no role, and no user here"
                meant = roles.nearest(name)
                advice = f"did you mean {meant}?" if meant else "list its members under roles"
                yield Finding("undefined-role", Severity.WARNING, message, rule.origin, advice)

    used = {name for rule in case.policy.rules for name in rule.subjects}
    pending = list(used)
    while pending:
        inner = {link.member for link in members.get(pending.pop(), ())} - used
        used |= inner
        pending += inner
    for role, links in members.items():
        if role not in used:
            message = f"no rule is for the role {role}"
            advice = f"give a rule `for: {role}`, or remove the role"
            yield Finding("unused-role", Severity.WARNING, message, links[0].origin, advice)


def _is_user(name: str) -> bool:
    try:
        pwd.getpwnam(name)
    except KeyError:
        return False
    return True
