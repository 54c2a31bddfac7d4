"""Command patterns for imported rules, tried with the matcher that will enforce them."""

import glob
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

from reach_sandbox.effects import Programs, analyze
from reach_sandbox.effects.arguments import GENERIC, Arguments
from reach_sandbox.effects.model import Command, Scene
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import spelling
from reach_sandbox.policy.bound import CommandRule
from reach_sandbox.policy.command_match import Match
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rules import CommandPattern, Origin, Policy, Rule
from reach_sandbox.policy.territory import Territory

MOST_ALTERNATIVES = 1000


def pattern_of(globs: Sequence[str], origin: Origin) -> CommandPattern:
    words = (
        one if re.fullmatch(r"[\w*?\[\]~@%+=:./-]+", one) else shlex.quote(one) for one in globs
    )
    return spelling.command_pattern(" ".join(words), origin)


class Commands:
    def __init__(self, base: Policy, scene: Scene) -> None:
        self.scene = scene
        self._programs = Programs()
        self._territory = Territory(base, scene, (), ())

    def matches(self, rule: Rule, command: Command) -> Match:
        assert isinstance(rule.pattern, CommandPattern)
        bound = CommandRule(rule, rule.pattern, self._territory, self._programs)
        parts = analyze(command, self.scene, self._programs).parts
        if rule.verdict is Verdict.ALLOW:
            return Match.YES if any(map(bound.admits, parts)) else Match.NO
        return max(map(bound.catches, parts), default=Match.NO)

    def catching(
        self, words: Sequence[str], origin: Origin, stem: str = ""
    ) -> tuple[list[CommandPattern], bool]:
        """Patterns that catch every command which begins with `words` and then with `stem`, and
        whether none of that had to be left out. With no word left, there are no patterns."""
        attempts = [(words, stem)] * bool(stem)
        attempts += [(words[:count], "") for count in range(len(words), 0, -1)]
        for index, (head, start) in enumerate(attempts):
            with suppress(ReachError):  # a shorter beginning may do
                patterns = [pattern_of(globs, origin) for globs in self._spellings(head, start)]
                rules = [
                    Rule(Verdict.DENY, spelling.restricting(one, origin), origin)
                    for one in patterns
                ]
                witness = self._witness([*head, start] if start else head)
                if not head or any(self.matches(rule, witness) is Match.YES for rule in rules):
                    return patterns, index == 0
        return [], False

    def _witness(self, words: Sequence[str]) -> str:
        home = self.scene.home
        return shlex.join(re.sub("^~(?=/|$)", lambda _: home, word) for word in words)

    def _spellings(self, words: Sequence[str], stem: str) -> list[list[str]]:
        head, start = [glob.escape(word) for word in words], glob.escape(stem)
        if not stem:
            return [head]
        endings = [f"{start}*"]
        if not words:
            endings += [f"{start}*/**"] * ("/" in stem)
        elif stem == "~":
            endings += ["~", "~/*"]
        else:
            # Rules see one spelling of each flag and subcommand, which `stem*` might not fit.
            usage = Arguments(self._programs.get(words[0]) or GENERIC, words[1:]).usage
            endings += [start] * (stem.startswith("-") and bool(stem.strip("-")))
            endings += [one for one in (*usage.flags, *usage.commands) if one.startswith(stem)]
        return [[*head, ending] for ending in dict.fromkeys(endings)]
