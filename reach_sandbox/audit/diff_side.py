"""One of the two policies under comparison, arranged for the questions that a proof asks."""

import graphlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from reach_sandbox.audit.covering import Covering
from reach_sandbox.audit.rule_index import RuleIndex
from reach_sandbox.effects.model import Kind, Scene
from reach_sandbox.policy.grants import NOTHING
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rules import EVERYONE, CommandPattern, Policy, Rule

Audience = int
"""A set of subjects, a bit each: thousands of users then cost no more passes than one."""


def subjects_of(*policies: Policy) -> list[str]:
    """A stranger, the users, and then the roles, since a user may bear a role's name."""
    links = [link for policy in policies for link in policy.roles]
    named = {name for policy in policies for rule in policy.rules for name in rule.subjects}
    roles = {link.role for link in links} - {EVERYONE}
    users = (named | {link.member for link in links}) - roles - {EVERYONE}
    stranger = "anyone"
    while stranger in users or stranger in roles:
        stranger += "-else"
    return [stranger, *sorted(users), *sorted(roles)]


class Side:
    def __init__(self, policy: Policy, subjects: list[str], scene: Scene) -> None:
        self.policy, self.scene = policy, scene
        self.covering = Covering(policy, scene)
        self.everyone: Audience = (1 << len(subjects)) - 1
        self._members = _members(policy, subjects, self.everyone)
        self.allows = [rule for rule in policy.rules if rule.verdict is Verdict.ALLOW]
        self.restrictions = [rule for rule in policy.rules if rule.verdict is not Verdict.ALLOW]
        self._audiences: dict[object, Audience] = defaultdict(int)
        for rule in policy.rules:
            self._audiences[_meaning(rule)] |= self.audience(rule)

    def audience(self, rule: Rule) -> Audience:
        bound = 0
        for name in rule.subjects:
            bound |= self._members[name]
        return bound

    def lacks(self, rule: Rule, audience: Audience, does: Callable[[Rule, Rule], bool]) -> Audience:
        """Those of `audience` for whom this policy has neither `rule` nor one that `does` it."""
        audience &= ~self._audiences.get(_meaning(rule), 0)
        return self._without(audience, lambda: self.like(rule), lambda one: does(one, rule))

    def leaves_open(self, allow: Rule, audience: Audience) -> Audience:
        """Those of `audience` for whom no deny rule takes back all that `allow` allows."""
        return self._without(
            audience,
            lambda: self._restriction_index.candidates(allow),
            lambda one: one.verdict is Verdict.DENY and self.covering.overrides(one, allow),
        )

    def like(self, rule: Rule) -> Iterator[Rule]:
        """The rules that might cover it."""
        allows = rule.verdict is Verdict.ALLOW
        return (self._allow_index if allows else self._restriction_index).candidates(rule)

    def _without(
        self, audience: Audience, rules: Callable[[], Iterator[Rule]], fits: Callable[[Rule], bool]
    ) -> Audience:
        for rule in rules() if audience else ():
            if audience & (bound := self.audience(rule)) and fits(rule):
                audience &= ~bound
        return audience

    @cached_property
    def _allow_index(self) -> RuleIndex:
        return self.covering.index(self.allows)

    @cached_property
    def _restriction_index(self) -> RuleIndex:
        return self.covering.index(self.restrictions)


def gives_access(allow: Rule) -> bool:
    """Whether the rule widens the sandbox of a line that it takes part in."""
    on_hosts = not isinstance(allow.pattern, CommandPattern) and allow.pattern.kind is Kind.NET
    return on_hosts or allow.grant not in (None, NOTHING)


def _meaning(rule: Rule) -> object:
    return rule.verdict, rule.pattern, frozenset(rule.exceptions), rule.grant or NOTHING


def _members(policy: Policy, subjects: list[str], everyone: Audience) -> dict[str, Audience]:
    members = {name: 1 << bit for bit, name in enumerate(subjects)} | {EVERYONE: everyone}
    direct = defaultdict(list)
    for link in policy.roles:
        direct[link.role].append(link.member)
    for role in graphlib.TopologicalSorter(direct).static_order():
        for member in direct.get(role, ()):
            members[role] |= members[member]
    return members
