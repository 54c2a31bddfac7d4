"""Reading the expression of GNU find."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.words import ONE_WORD, Arg, Unknown, fill_in

_LEADING = re.compile(r"-[HLP]|-O\d")
_NEUTRAL = re.compile(
    r"[(),]|-(a|and|d|depth|xdev|mount|noleaf|daystart|(no)?warn|(no)?ignore_readdir_race|true"
    r"|print0?|ls|prune|quit|follow|-?help|-?version)"
)
_TEST = re.compile(r"!|-(not|o|or|false|empty|readable|writable|executable|nouser|nogroup)")
_WITH_TEXT = re.compile(
    r"-(i?(name|path|wholename|lname|regex)|x?type|[acm](min|time)|size|perm|user|group|[ug]id"
    r"|links|inum|fstype|used|context|(min|max)depth|regextype|printf|newer[aBcm]t)"
)
_WITH_FILE = re.compile(r"-([ac]?newer|newer[aBcm][aBcm]|samefile)")
_SETTINGS = frozenset(["-mindepth", "-maxdepth", "-regextype", "-printf"])
_OUTPUTS = frozenset(["-fprint", "-fprint0", "-fprintf", "-fls"])
_RUNNERS = frozenset(["-exec", "-execdir", "-ok", "-okdir"])
_OWNERS = frozenset(["-ls", "-fls", "-printf", "-fprintf", "-user", "-group", "-uid", "-gid"])
_OWNERS |= {"-nouser", "-nogroup"}


class Execution(Struct, frozen=True):
    argv: list[Arg]
    elsewhere: bool
    """It starts in the directory of each file that is found."""


class Search:
    """One call of find: its effects go to the footprint, and the rest is kept here."""

    def __init__(self, args: Sequence[Arg], footprint: Footprint) -> None:
        self.footprint = footprint
        self.executions: list[Execution] = []
        self.sees_owners = not _OWNERS.isdisjoint(args)
        self._selective = False
        """A test has come, so later actions reach only some of the files."""
        self._shallow = "-maxdepth" in args
        self._roots, expression = _split(args)
        has_blanks = any(isinstance(root, str) and root.split() != [root] for root in self._roots)
        self._prints_only_names = "-print0" in args or not has_blanks
        for root in self._roots:
            footprint.touch(Kind.READ, root, recursive=True)
            if isinstance(root, Unknown) and root.may_be_flag:
                footprint.code("an unknown word could be an action of find")
        self._found = self._beneath_roots(follows_links="-L" in args or "-follow" in args)
        words = iter(expression)
        for word in words:
            self._primary(word, words)

    @property
    def listing(self) -> Unknown | None:
        """What each line of its output names, if that is known."""
        if not (self._prints_only_names and self._found.under):
            return None
        return Unknown(under=self._found.under, whole=not self._selective)

    def _beneath_roots(self, follows_links: bool) -> Unknown:
        roots = [self.footprint.resolve(root) for root in self._roots]
        if follows_links or None in roots:
            return ONE_WORD
        return Unknown(under=tuple(root for root in roots if root))

    def _primary(self, word: Arg, rest: Iterator[Arg]) -> None:
        if not isinstance(word, str):
            self.footprint.code("an unknown word could be an action of find")
        elif _WITH_TEXT.fullmatch(word):
            # Whoever loses every file is not consoled by the directories.
            every_file = (word, self._value(rest)) == ("-type", "f") and not self._shallow
            self._selective |= word not in _SETTINGS and not every_file
            self._prints_only_names &= word != "-printf"
        elif _NEUTRAL.fullmatch(word):
            self._prints_only_names &= word != "-ls"
            self._selective |= word in ("-prune", "-quit")
        elif _TEST.fullmatch(word):
            self._selective = True
        elif _WITH_FILE.fullmatch(word):
            self._selective = True
            self.footprint.touch(Kind.READ, self._value(rest))
        elif word in _OUTPUTS:
            self.footprint.touch(Kind.WRITE, self._value(rest))
            if word == "-fprintf":
                self._value(rest)
        elif word in _RUNNERS:
            self._execution(rest, elsewhere=word.endswith("dir"))
        elif word == "-delete":
            for target in [self._found] if self._selective else self._roots:
                self.footprint.touch(Kind.DELETE, target, recursive=True)
        else:
            self.footprint.code(f"unknown to find: {word}")

    def _value(self, rest: Iterator[Arg]) -> Arg:
        value = next(rest, "")
        if isinstance(value, Unknown) and value.many:
            self.footprint.code("an unknown word could be an action of find")
        return value

    def _execution(self, rest: Iterator[Arg], elsewhere: bool) -> None:
        self._prints_only_names = False
        words: list[Arg] = []
        item = Unknown(prefix="./", under=self._found.under, whole=not self._selective)
        self._selective = True
        for word in rest:
            if word == ";":
                break
            if word == "+" and words[-1:] == ["{}"]:
                item = Unknown(many=True, under=item.under, whole=item.whole)
                break
            if isinstance(word, Unknown) and word.may_be_flag:
                self.footprint.code("an unknown word could end the -exec of find")
            words.append(word)
        if words:
            self.executions.append(Execution([fill_in(w, "{}", item) for w in words], elsewhere))


def _split(args: Sequence[Arg]) -> tuple[list[Arg], Sequence[Arg]]:
    """The starting points, and the expression after them."""
    roots: list[Arg] = []
    for index, arg in enumerate(args):
        if isinstance(arg, str) and not roots and _LEADING.fullmatch(arg):
            continue
        if isinstance(arg, str) and (arg.startswith("-") or arg in ("(", "!")):
            return roots or ["."], args[index:]
        roots.append(arg)
    return roots or ["."], ()
