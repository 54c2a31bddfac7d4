"""Proves that a line held back for sharing another policy's grant is refused by this one too."""

import os
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import partial
from itertools import takewhile

from msgspec import structs

from reach_sandbox.audit.diff_needs import UNCONFINED, sure_needs
from reach_sandbox.audit.diff_side import Audience, Side
from reach_sandbox.effects.model import Kind
from reach_sandbox.policy.effect_match import host_of
from reach_sandbox.policy.grants import NOTHING
from reach_sandbox.policy.model import Grant
from reach_sandbox.policy.paths import is_glob
from reach_sandbox.policy.rules import CommandPattern, Keyword, Rule

# Past this many hosts or grants to compare with each rule, a proof is given up.
_MOST = 200

Start = tuple[str, ...]
_ByGrant = dict[Grant, Audience]


class Refusals:
    def __init__(self, side: Side) -> None:
        self._side = side
        # For whom some rule is these very words; goes on from them with a wildcard; begins so.
        self._whole: dict[Start, _ByGrant] = defaultdict(partial(defaultdict, int))
        self._open: dict[Start, _ByGrant] = defaultdict(partial(defaultdict, int))
        self._begun: dict[Start, _ByGrant] = defaultdict(partial(defaultdict, int))
        self._any_command: Audience = 0
        self._may_elevate: Audience = 0
        self._needs: dict[str, Audience] = defaultdict(int)
        self._givers: dict[str, list[Rule]] = defaultdict(list)
        for rule in side.allows:
            self._add(rule, side.audience(rule))
        self._host_globs = [host for host in self._givers if is_glob(host)]

    def may_allow(self, rule: Rule, granted_alike: bool) -> Audience:
        """For whom this policy may allow a line that was held back for sharing `rule`'s grant.

        `granted_alike` is whether that grant means the same here."""
        pattern = rule.pattern
        if isinstance(pattern, CommandPattern):
            by_command = self._by_command(pattern, rule.grant if granted_alike else None)
            return (self._by_effects(pattern) | by_command) & ~self._keeps_a_host_to_itself(rule)
        if pattern.kind is Kind.NET and not rule.grant:
            return self._given_elsewhere(_host(pattern.target), rule)
        return self._needs[pattern.kind] | self._any_command

    def _add(self, rule: Rule, audience: Audience) -> None:
        pattern, grant = rule.pattern, rule.grant or NOTHING
        for address in grant.net:
            self._givers[host_of(address)].append(rule)
        if isinstance(pattern, CommandPattern):
            start, whole = self._start(pattern)
            (self._whole if whole else self._open)[start][grant] |= audience
            for length in range(len(start) + 1):
                self._begun[start[:length]][grant] |= audience
            self._any_command |= audience
            self._may_elevate |= audience if grant.unconfined else 0
            return
        self._needs[pattern.kind] |= audience
        if grant.unconfined:
            self._needs[UNCONFINED] |= audience
        if pattern.kind is Kind.NET:
            self._givers[_host(pattern.target)].append(rule)

    def _start(self, pattern: CommandPattern) -> tuple[Start, bool]:
        """The words before the first wildcard, and whether they are all."""
        words = [os.path.basename(pattern.program), *self._side.covering.commands.words(pattern)]
        start = tuple(takewhile(lambda word: not is_glob(word), words))
        return start, len(start) == len(words)

    def _by_effects(self, pattern: CommandPattern) -> Audience:
        audience = self._side.everyone
        for need in sure_needs(*self._start(pattern), self._side):
            audience &= self._needs[need]
        return audience

    def _by_command(self, pattern: CommandPattern, grant: Grant | None) -> Audience:
        """A rule that gives all of `grant` does not count: it holds the same lines back."""
        start, whole = self._start(pattern)
        groups = [(self._whole if whole else self._begun)[start]]
        groups += [self._open[start[:length]] for length in range(len(start) + 1)]
        if sum(map(len, groups)) > _MOST:
            return self._any_command
        audience = 0
        for other, bound in (item for group in groups for item in group.items()):
            if not (grant and self._side.covering.grants_all(other, grant)):
                audience |= bound
        return audience

    def _keeps_a_host_to_itself(self, rule: Rule) -> Audience:
        """For whom the rule's commands still get a host that no other command can earn."""
        side, audience = self._side, 0
        for heir in side.like(rule):
            hosts = heir.grant.net if heir.grant else ()
            if hosts and _terms(heir) == _terms(rule) and side.covering.admits_all(heir, rule):
                for host in hosts:
                    audience |= side.audience(heir) & ~self._given_elsewhere(host_of(host), rule)
        return audience

    def _given_elsewhere(self, host: str, rule: Rule) -> Audience:
        """For whom something that `rule` does not match may earn the host."""
        side = self._side
        others = self._givers if is_glob(host) else self._host_globs
        if len(others) > _MOST:
            return side.everyone
        near = {host, *(other for other in others if _may_meet(host, other))}
        groups = [self._givers.get(one, ()) for one in near]
        if sum(map(len, groups)) > _MOST:
            return side.everyone
        audience = 0
        for giver in (one for group in groups for one in group):
            if not (side.covering.admits_all(rule, giver) and _terms(giver) == _terms(rule)):
                audience |= side.audience(giver)
        return audience


def _terms(rule: Rule) -> Grant:
    """The part of a grant that also bears on what the rule admits, or on who may share it."""
    return structs.replace(rule.grant or NOTHING, net=(), read=(), write=(), socket=())


def _host(target: str) -> str:
    return "*" if target == Keyword.ANY else target


def _may_meet(one: str, other: str) -> bool:
    if not (is_glob(one) and is_glob(other)):
        return fnmatchcase(one, other) or fnmatchcase(other, one)
    ending, other_ending = (glob.replace("?", "*").rpartition("*")[2] for glob in (one, other))
    return ending.endswith(other_ending) or other_ending.endswith(ending)
