"""Finds the few rules that may cover a given one, among thousands."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from reach_sandbox.audit.command_covering import CommandCovering
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.paths import PATH_KINDS, is_glob
from reach_sandbox.policy.rules import CommandPattern, Keyword, Rule

# Rules that no word tells apart would cost n² comparisons. Leaving some out loses only a proof.
_MOST_CANDIDATES = 64
_ALWAYS = ""
_FRAGMENT = "*"
_WILDCARDS = re.compile(r"\[.*\]|[*?[]")


class RuleIndex:
    """A rule covers only those that have all its plain words, and the plain fragments of its
    globs. So each is filed under the rarest of these."""

    def __init__(self, rules: Iterable[Rule], commands: CommandCovering) -> None:
        self._commands = commands
        marked = [(rule, self._marks(rule)) for rule in rules]
        counts = Counter(mark for _, marks in marked for mark in marks)
        self._filed: dict[str, dict[str, list[Rule]]] = defaultdict(lambda: defaultdict(list))
        self._lengths: set[int] = set()
        for rule, marks in marked:
            rarest = min(marks, key=counts.__getitem__, default=_ALWAYS)
            self._filed[_topic(rule)][rarest].append(rule)
            if rarest.startswith(_FRAGMENT):
                self._lengths.add(len(rarest) - 1)

    def candidates(self, rule: Rule) -> Iterator[Rule]:
        """Of any verdict, and `rule` itself among them if it was filed."""
        filed = self._filed.get(_topic(rule))
        if not filed:
            return iter(())
        words = self._words(rule, generously=True) + self._words(rule, generously=False)
        fragments = (
            _FRAGMENT + word[at : at + length]
            for length in self._lengths
            for word in words
            for at in range(len(word) - length + 1)
        )
        marks = dict.fromkeys((_ALWAYS, *words, *fragments))
        groups = sorted((filed[mark] for mark in marks if mark in filed), key=len)
        return islice((one for group in groups for one in group), _MOST_CANDIDATES)

    def _marks(self, rule: Rule) -> list[str]:
        marks: list[str] = []
        for word in self._words(rule, generously=rule.verdict is not Verdict.ALLOW):
            if is_glob(word):
                marks += [_FRAGMENT + one for one in _WILDCARDS.split(word) if one]
            elif word:
                marks.append(word)
        return marks

    def _words(self, rule: Rule, generously: bool) -> list[str]:
        pattern = rule.pattern
        if isinstance(pattern, CommandPattern):
            commands = self._commands
            words = commands.contents(pattern).words if generously else commands.words(pattern)
            return [os.path.basename(pattern.program), *words]
        if pattern.target in (Keyword.ANY, Keyword.WORKSPACE):
            return []
        if pattern.kind not in PATH_KINDS:
            return [pattern.target.lower()]
        return [name for name in os.path.normpath(pattern.target).split("/") if name != "."]


def _topic(rule: Rule) -> str:
    return "run" if isinstance(rule.pattern, CommandPattern) else rule.pattern.kind
