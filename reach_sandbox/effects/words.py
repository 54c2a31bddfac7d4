"""Arguments after expansion: text, or what little is known about them."""

import re
from collections.abc import Iterable
from typing import TypeGuard

from msgspec import Struct

GAP = "${_}"


class Unknown(Struct, frozen=True):
    """A word that only running the line would tell."""

    prefix: str = ""
    """It starts with this text."""
    many: bool = False
    """It may be any number of words."""
    under: tuple[str, ...] = ()
    """It names a path beneath one of these resolved directories."""
    outline: str = GAP
    """Its text with `GAP` for each unknown piece, in which a shell's commands stay visible."""
    number: bool = False
    """It is an integer, so arithmetic on it runs nothing."""
    plain: bool = False
    """What follows its prefix is like a date: no slash, blank, wildcard or leading dash."""
    flagless: bool = False
    """None of its words starts with a dash, as with the hashes and refs that git prints."""
    whole: bool = False
    """The words that it stands for name all that is beneath `under`."""
    items: tuple[Arg, ...] | None = None
    """It is an array with these elements."""

    @property
    def may_be_flag(self) -> bool:
        if self.under or self.number or self.flagless or (self.plain and not self.prefix):
            return False
        return self.many or self.prefix[:1] in ("", "-")


Arg = str | Unknown

ONE_WORD = Unknown()
NUMBER = Unknown(number=True, plain=True)
ANY_WORDS = Unknown(many=True)
PIPE = Unknown(prefix="/dev/fd/", under=("/dev/fd",))
"""What a process substitution expands to."""
SCRATCH = Unknown(prefix="/", under=PIPE.under, outline="${TMPDIR}")
"""A path in the job's private TMPDIR. As with a pipe, using it touches no file of the user's."""


_INTEGER = re.compile(r"\s*+[-+]?[0-9]*+\s*+")


def is_number(value: Arg) -> bool:
    return bool(_INTEGER.fullmatch(value)) if isinstance(value, str) else value.number


def is_listing(output: Arg | None) -> TypeGuard[Unknown]:
    """Whether each of its lines is known to name a path beneath some directories."""
    return isinstance(output, Unknown) and bool(output.under)


def outline(value: Arg) -> str:
    return value if isinstance(value, str) else value.outline


def known(args: Iterable[Arg]) -> tuple[str | None, ...]:
    return tuple([arg if isinstance(arg, str) else None for arg in args])


def fill_in(template: Arg, placeholder: str, item: Unknown) -> Arg:
    """The word with an item in the place of `{}`, as `find -exec` and `xargs -I` make it."""
    if not isinstance(template, str) or placeholder not in template:
        return template
    before, _, after = template.partition(placeholder)
    if before or "/" in after or " " in after:
        return Unknown(before or item.prefix, outline=template.replace(placeholder, GAP))
    return item
