"""Whether one pattern on commands matches all that another does."""

import os
import re
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile

from reach_sandbox.effects import Programs
from reach_sandbox.policy.command_match import Match, _Demands
from reach_sandbox.policy.paths import is_glob
from reach_sandbox.policy.rules import CommandPattern


def glob_covers(wide: str, narrow: str) -> bool:
    if wide == narrow or not is_glob(wide):
        return wide == narrow
    # Only a star is sure to match whatever another wildcard stands for.
    if is_glob(narrow) and ("?" in wide or "[" in wide or ("[" in narrow and wide != "*")):
        return False
    return fnmatchcase(narrow, wide)


class _Contents(_Demands):
    """What a command must contain for a deny pattern to match it."""

    @property
    def words(self) -> list[str]:
        return [*self._flags, *self._operands, *self._values]

    def follow_from(self, other: _Contents) -> bool:
        first = self._operands[:1]
        if first and first[0] in self._subcommands and first != other._operands[:1]:
            return False  # `git log $x` would be in doubt for the other alone
        remaining = iter(other._operands)
        return (
            all(any(glob_covers(one, flag) for flag in other._flags) for one in self._flags)
            and all(one in other._values for one in self._values)
            and all(
                any(self._is_met_by(one, operand, other) for operand in remaining)
                for one in self._operands
            )
        )

    def _is_met_by(self, wanted: str, operand: str, other: _Contents) -> bool:
        if operand in other._attached:  # the command may have it as `--flag=operand` instead
            return self._attached.get(wanted) == other._attached[operand]
        return glob_covers(wanted, operand)


class CommandCovering:
    def __init__(self, programs: Programs, home: str) -> None:
        self._programs, self._home = programs, home
        self.contents = cache(self._contents)

    def words(self, pattern: CommandPattern) -> list[str]:
        return [self._home + one[1:] if re.match("~(/|$)", one) else one for one in pattern.words]

    def strictly(self, wide: CommandPattern, narrow: CommandPattern) -> bool:
        if not self._admits_program(wide.program, narrow.program):
            return False
        words, reached = self.words(narrow), {0}
        for glob in self.words(wide):
            if glob == "*":
                reached = set(range(min(reached), len(words) + 1))
            else:
                reached = {at + 1 for at in reached if at < len(words) and _takes(glob, words[at])}
            if not reached:
                return False
        return len(words) in reached

    def generously(self, wide: CommandPattern, narrow: CommandPattern) -> bool:
        if not _catches_program(wide.program, narrow.program):
            return False
        wanted, given = ([word for word in one.words if word != "*"] for one in (wide, narrow))
        if not wanted:
            return True
        name, other = os.path.basename(wide.program), os.path.basename(narrow.program)
        if name != other and self._programs.get(other):
            return False  # after an unknown program, each would read the words in its own way
        if is_glob(other):
            return wanted == given  # there is no telling how such a program reads its flags
        return self.contents(wide).follow_from(self.contents(narrow))

    def occurs_in(self, restriction: CommandPattern, allowed: CommandPattern) -> bool:
        """Whether the words that every allowed command begins with contain the restriction."""
        name = os.path.basename(allowed.program)
        if not _catches_program(restriction.program, name):
            return False
        if is_glob(name):
            return set(restriction.words) <= {"*"}
        start = list(takewhile(lambda word: not is_glob(word), self.words(allowed)))
        demands = _Demands(name, self.words(restriction), self._programs)
        return demands.met(*self._programs.normalize(name, start), start) is Match.YES

    def _contents(self, pattern: CommandPattern) -> _Contents:
        return _Contents(os.path.basename(pattern.program), self.words(pattern), self._programs)

    def _admits_program(self, wide: str, narrow: str) -> bool:
        if wide == narrow:
            return True
        if not is_glob(wide) or self._may_elevate(os.path.basename(narrow)):
            return False
        # Only `*` itself admits a namesake.
        by_name = "/" not in wide + narrow and narrow != "*"
        return wide == "*" or (by_name and glob_covers(wide, narrow))

    def _may_elevate(self, program: str) -> bool:
        usage = self._programs.get(program)
        if usage is None:
            return False
        cases = [set(), *({flag.name} for flag in usage.flags.values())]
        return any(usage.behaviour(flags).elevates for flags in cases)


def _takes(glob: str, word: str) -> bool:
    return word != "*" and glob.startswith("-") == word.startswith("-") and glob_covers(glob, word)


def _catches_program(wide: str, narrow: str) -> bool:
    name = os.path.basename(wide)
    if "/" in wide and is_glob(name):
        return wide == narrow
    return glob_covers(name, os.path.basename(narrow))
