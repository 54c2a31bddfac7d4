"""Matching a pattern such as `git push --force` against one part of a line."""

import os
import re
from collections.abc import Sequence
from enum import IntEnum
from fnmatch import fnmatchcase

from reach_sandbox.effects import Programs
from reach_sandbox.effects.model import Part
from reach_sandbox.policy.paths import glob_regex, is_glob, split_glob
from reach_sandbox.policy.rules import CommandPattern
from reach_sandbox.policy.territory import Territory

Words = Sequence[str | None]


class Match(IntEnum):
    NO = 0
    MAYBE = 1
    """It depends on something that reading the command cannot tell."""
    YES = 2


class CommandMatcher:
    """Strict where a match permits, and generous where it forbids."""

    def __init__(self, pattern: CommandPattern, territory: Territory, programs: Programs) -> None:
        self._programs = programs
        self._name = os.path.basename(pattern.program)
        self._words = [re.sub("^~(?=/|$)", lambda _: territory.home, one) for one in pattern.words]
        self._demands: dict[str, _Demands] = {}
        self._path = None
        if "/" in pattern.program:
            base, rest = split_glob(pattern.program, territory.anchor, territory.home)
            if not rest:
                base, rest = os.path.dirname(base), f"/{self._name}"
            self._path = re.compile(glob_regex(territory.trusted(base), rest))

    def describes(self, part: Part) -> bool:
        """Whether the pattern is the whole of this very command."""
        if part.program is None or (part.elevated and not self._names_elevator(part)):
            return False
        if self._path:
            right_program = self._is_at_path(part)
        else:
            genuine = part.trusted or self._name == "*"
            right_program = genuine and _matches(part.program, self._name)
        return right_program and _matches_whole(part.args, self._words)

    def occurs_in(self, part: Part) -> Match:
        """Whether the command contains the pattern: flags in any form, operands in order."""
        if part.program is None:
            flags, operands = self._programs.normalize(self._name, part.args)
            return min(Match.MAYBE, self._demanded(self._name).met(flags, operands, part.args))
        if self._path and is_glob(self._name):
            right_program = self._is_at_path(part)
        else:
            right_program = _matches(part.program, self._name)
        if not right_program:
            return Match.NO
        return self._demanded(part.program).met(part.flags, part.operands, part.args)

    def _names_elevator(self, part: Part) -> bool:
        """Whether the part is `sudo` itself, or the like, and the pattern spells that out."""
        usage = self._programs.get(self._name) if part.program == self._name else None
        return usage is not None and usage.behaviour(set(part.flags)).elevates

    def _is_at_path(self, part: Part) -> bool:
        if self._path is None or part.path is None:
            return False
        directory, name = os.path.split(part.path)
        return bool(self._path.fullmatch(os.path.join(os.path.realpath(directory), name)))

    def _demanded(self, program: str) -> _Demands:
        # All unknown programs are read alike, which also bounds what is kept here.
        known = program if self._programs.get(program) else ""
        if known not in self._demands:
            self._demands[known] = _Demands(known, self._words, self._programs)
        return self._demands[known]


class _Demands:
    """A pattern's words, read as its program would read them."""

    def __init__(self, program: str, pattern: list[str], programs: Programs) -> None:
        words = [word for word in pattern if word != "*"]
        self._flags, operands = programs.normalize(program, words)
        self._operands = [operand for operand in operands if operand is not None]
        usage = programs.get(program)
        self._subcommands = usage.commands if usage else {}
        self._values = []
        """What is left: the values of flags."""
        self._attached = {}
        """For a word that may be either, its other spelling: `--context=prod` for `prod`."""
        for before, word in zip(["", *words], words, strict=False):
            if word.startswith("-") and "=" in word:
                self._values.append(word.partition("=")[2])
            elif before.startswith("-") and not word.startswith("-"):
                if word in self._operands:
                    self._attached[word] = f"{before}={word}"
                elif word not in self._subcommands:
                    self._values.append(word)

    def met(self, flags: frozenset[str], operands: Words, args: Words) -> Match:
        wanted = [one for one in self._operands if not self._is_attached(one, args)]
        remaining = iter(operands)
        has_operands = all(any(_matches(one, glob) for one in remaining) for glob in wanted)
        has_flags = all(any(_matches(flag, glob) for flag in flags) for glob in self._flags)
        has_values = all(any(_is_value(arg, glob) for arg in args) for glob in self._values)
        if has_operands and has_flags and has_values:
            return Match.YES
        if None in operands:
            return Match.NO if self._is_other_subcommand(operands[0]) else Match.MAYBE
        return Match.MAYBE if has_operands and has_flags and None in args else Match.NO

    def _is_attached(self, operand: str, args: Words) -> bool:
        spelling = self._attached.get(operand)
        return spelling is not None and any(_matches(arg, spelling) for arg in args)

    def _is_other_subcommand(self, given: str | None) -> bool:
        """No value of `$x` makes a push of `git log $x`."""
        wanted = self._operands[0] if self._operands else None
        return wanted in self._subcommands and given in self._subcommands and given != wanted


def _matches(word: str | None, glob: str) -> bool:
    return word is not None and (word == glob or (is_glob(glob) and fnmatchcase(word, glob)))


def _is_value(arg: str | None, glob: str) -> bool:
    """As a word of its own, or joined to its flag."""
    return _matches(arg, glob) or _matches(arg, f"--*={glob}") or _matches(arg, f"-[!-]*{glob}")


def _matches_whole(args: Words, globs: Sequence[str]) -> bool:
    """Takes at most len(args) * len(globs) steps, however many stars there are."""
    reached = {0}
    for glob in globs:
        if glob == "*":
            reached = set(range(min(reached), len(args) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(args) and _stands_for(glob, args[at])}
        if not reached:
            return False
    return len(args) in reached


def _stands_for(glob: str, arg: str | None) -> bool:
    """A wildcard is never the start of a flag: `python *.py` must not let `-cCODE#.py` in."""
    return arg is not None and arg.startswith("-") == glob.startswith("-") and _matches(arg, glob)
