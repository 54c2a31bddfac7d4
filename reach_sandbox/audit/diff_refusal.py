"""Proves that a policy refuses every command that some allow rule of another policy matches."""

import os
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile

from reach_sandbox.audit.diff_side import Audience, Side
from reach_sandbox.effects import analyze
from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.usage import Behaviour, Usage
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.effect_match import host_of
from reach_sandbox.policy.paths import is_glob
from reach_sandbox.policy.rules import CommandPattern, Keyword, Rule

_UNCONFINED = "unconfined"
# What a command needs wherever it runs, unlike its effects on files.
_PLACELESS = frozenset({Kind.CODE, Kind.SYSTEM, Kind.NET})
_MOST_HOSTS = 200

Start = tuple[str, ...]


class Refusals:
    def __init__(self, side: Side) -> None:
        self._side = side
        # For whom some rule is these very words; goes on from them with a wildcard; begins so.
        self._whole: dict[Start, Audience] = defaultdict(int)
        self._open: dict[Start, Audience] = defaultdict(int)
        self._begun: dict[Start, Audience] = defaultdict(int)
        self._needs: dict[str, Audience] = defaultdict(int)
        self._hosts: dict[str, Audience] = defaultdict(int)
        for rule in side.allows:
            self._add(rule, side.audience(rule))
        self._host_globs = [host for host in self._hosts if is_glob(host)]

    def may_allow(self, rule: Rule) -> Audience:
        """For whom this policy may allow some command that `rule` takes part in."""
        pattern = rule.pattern
        if isinstance(pattern, CommandPattern):
            by_effects = self._side.everyone
            for need in self._sure_needs(pattern):
                by_effects &= self._needs[need]
            return by_effects | self._by_command(pattern)
        if pattern.kind is Kind.NET and not rule.grant:
            return self._by_host(_host(pattern.target))
        return self._needs[pattern.kind] | self._begun[()]

    def _add(self, rule: Rule, audience: Audience) -> None:
        pattern = rule.pattern
        if isinstance(pattern, CommandPattern):
            start, whole = self._start(pattern)
            (self._whole if whole else self._open)[start] |= audience
            for length in range(len(start) + 1):
                self._begun[start[:length]] |= audience
            for address in rule.grant.net if rule.grant else ():
                self._hosts[host_of(address)] |= audience
            return
        self._needs[pattern.kind] |= audience
        if rule.grant and rule.grant.unconfined:
            self._needs[_UNCONFINED] |= audience
        if pattern.kind is Kind.NET:
            self._hosts[_host(pattern.target)] |= audience

    def _start(self, pattern: CommandPattern) -> tuple[Start, bool]:
        """The words before the first wildcard, and whether they are all."""
        words = [os.path.basename(pattern.program), *self._side.covering.commands.words(pattern)]
        start = tuple(takewhile(lambda word: not is_glob(word), words))
        return start, len(start) == len(words)

    def _by_command(self, pattern: CommandPattern) -> Audience:
        start, whole = self._start(pattern)
        audience = (self._whole if whole else self._begun).get(start, 0)
        for length in range(len(start) + 1):
            audience |= self._open.get(start[:length], 0)
        return audience

    def _by_host(self, host: str) -> Audience:
        others = self._hosts if is_glob(host) else self._host_globs
        if len(others) > _MOST_HOSTS:
            return self._side.everyone
        audience = self._hosts.get(host, 0)
        for other in others:
            if _may_meet(host, other):
                audience |= self._hosts[other]
        return audience

    def _sure_needs(self, pattern: CommandPattern) -> frozenset[str]:
        """What every command that matches needs, whatever stands for the wildcards."""
        (start, whole), programs = self._start(pattern), self._side.covering.programs
        if not start:
            return frozenset()
        usage = programs.get(start[0])
        if usage and not whole:
            read = Arguments(usage, start[1:])
            return _needs_with_any_flags(read.usage, frozenset(read.flags))
        try:
            part, *_ = analyze(start, self._side.scene, programs).parts
        except ReachError:
            return frozenset()
        needs: set[str] = {effect.kind for effect in part.effects if effect.kind in _PLACELESS}
        return frozenset(needs | ({_UNCONFINED} if part.needs_unconfined else set()))


@cache
def _needs_with_any_flags(usage: Usage, given: frozenset[str]) -> frozenset[str]:
    if usage.commands:
        return frozenset()  # a wildcard chooses the subcommand
    choices = [{*given}, *({*given, flag.name} for flag in usage.flags.values())]
    return frozenset.intersection(*(_needs(usage.behaviour(flags)) for flags in choices))


def _needs(behaviour: Behaviour) -> frozenset[str]:
    named = {role for role, _ in behaviour.does} & {Kind.CODE, Kind.SYSTEM}
    network = {Kind.NET} if "network" in behaviour.needs else set()
    return behaviour.needs & {_UNCONFINED} | named | network


def _host(target: str) -> str:
    return "*" if target == Keyword.ANY else target


def _may_meet(one: str, other: str) -> bool:
    if not (is_glob(one) and is_glob(other)):
        return fnmatchcase(one, other) or fnmatchcase(other, one)
    ending, other_ending = (glob.replace("?", "*").rpartition("*")[2] for glob in (one, other))
    return ending.endswith(other_ending) or other_ending.endswith(ending)
