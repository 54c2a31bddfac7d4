"""Whether one pattern on effects matches all that another does."""

import os
import re
from collections.abc import Callable

from reach_sandbox.audit.command_covering import glob_covers
from reach_sandbox.effects.model import Kind
from reach_sandbox.policy.paths import PATH_KINDS, split_glob
from reach_sandbox.policy.rules import EffectPattern, Keyword
from reach_sandbox.policy.territory import Territory
from reach_worker.paths import within

_KEYWORDS = frozenset(Keyword)
_TREE = "/**"


class EffectCovering:
    def __init__(self, territory: Territory) -> None:
        self._territory = territory

    def strictly(self, wide: EffectPattern, narrow: EffectPattern) -> bool:
        return _covers(wide, narrow, self._includes)

    def generously(self, wide: EffectPattern, narrow: EffectPattern) -> bool:
        return _covers(wide, narrow, self._overlaps)

    def _includes(self, wide: EffectPattern, narrow: EffectPattern) -> bool:
        territory = self._territory
        if narrow.target in _KEYWORDS or wide.target in _KEYWORDS - {Keyword.WORKSPACE}:
            return False
        (top, shape), (base, rest) = self._split(wide), self._split(narrow)
        if (top, shape, wide.recursive) == (base, rest, narrow.recursive):
            return wide.target != Keyword.WORKSPACE or narrow.kind is Kind.READ
        if not _spans(wide, narrow, shape, rest):
            return False
        if not within(territory.trusted(base), territory.trusted(top)):
            return False
        names_git = ".git" in base + rest
        if wide.target != Keyword.WORKSPACE:
            return ".git" in top or not names_git
        vital = (top, *territory.git_directories)
        return not names_git and not any(within(one, base) for one in vital)

    def _overlaps(self, wide: EffectPattern, narrow: EffectPattern) -> bool:
        if {wide.target, narrow.target} & (_KEYWORDS - {Keyword.WORKSPACE}):
            return False
        (top, shape), (base, rest) = self._split(wide), self._split(narrow)
        if (top, shape) == (base, rest):
            return True
        tops = (top, os.path.realpath(top))
        spellings = (base, os.path.realpath(base))
        beneath = all(any(within(path, one) for one in tops) for path in spellings)
        return beneath and _spans(wide, narrow, shape, rest)

    def _split(self, pattern: EffectPattern) -> tuple[str, str]:
        if pattern.target == Keyword.WORKSPACE:
            return self._territory.anchor, _TREE
        base, rest = split_glob(pattern.target, self._territory.anchor, self._territory.home)
        return base, rest or ("" if pattern.recursive else _TREE)


def _covers(
    wide: EffectPattern,
    narrow: EffectPattern,
    by_path: Callable[[EffectPattern, EffectPattern], bool],
) -> bool:
    if wide.kind is not narrow.kind or wide.recursive > narrow.recursive or wide.new > narrow.new:
        return False
    if wide.target == Keyword.ANY or (wide.target, wide.recursive) == (
        narrow.target,
        narrow.recursive,
    ):
        return True
    if narrow.target == Keyword.ANY:
        return False
    if wide.kind is Kind.NET and wide.target[0].isdigit() and re.search("[a-zA-Z]", narrow.target):
        return False  # the sandbox takes `10.*` for addresses, and never for 10.example.com
    if wide.kind not in PATH_KINDS:
        return glob_covers(wide.target.lower(), narrow.target.lower())
    # That the workspace lies in home, or in /srv, is true of this one only.
    return _start(wide.target) == _start(narrow.target) and by_path(wide, narrow)


def _spans(wide: EffectPattern, narrow: EffectPattern, shape: str, rest: str) -> bool:
    """Whether `shape` matches all that `rest` does, from the same directory or one above."""
    depth, _, name = shape.rpartition("/")
    last = rest.rpartition("/")[2]
    # A whole tree, or an effect on one, reaches files of any name.
    by_name = last and not (wide.recursive or narrow.recursive or "**" in last or "[" in name)
    return shape == _TREE or bool(by_name and depth == _TREE and glob_covers(name, last))


def _start(target: str) -> str:
    return target[0] if target.startswith(("/", "~")) else "."
