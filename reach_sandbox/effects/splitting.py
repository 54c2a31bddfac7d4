"""What becomes of a list of files that is split at blanks, as `xargs` and `$( )` split it."""

import os
import re

from msgspec.structs import replace

from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.paths import is_stream
from reach_sandbox.effects.words import ANY_WORDS, Unknown

_BLANK = re.compile(r"\s")
# A piece of such a name could be a flag, or a path that leads anywhere.
_ESCAPING = re.compile(r"""\s(?:-[^\s]|\.\.\Z|\Z)|\A['"\\.]++\Z|\s['"\\]""")


def split_names(listing: Unknown, footprint: Footprint) -> Unknown:
    """The second half of `a b.txt` names a file in the current directory, not beneath the root."""
    line = footprint.line
    splits = False
    pending = [root for root in listing.under if not is_stream(root)]
    while pending:
        entries = line.entries(pending.pop())
        if entries is None or any(_ESCAPING.search(entry.name) for entry in entries):
            return ANY_WORDS
        splits = splits or any(_BLANK.search(entry.name) for entry in entries)
        pending += [entry.path for entry in entries if _is_directory(entry)]
    if not splits:
        return replace(listing, many=True)
    if footprint.cwd is None:
        return ANY_WORDS
    return Unknown(many=True, under=tuple(dict.fromkeys([*listing.under, footprint.cwd])))


def names_from_here(footprint: Footprint) -> Unknown | None:
    """A list of files beneath the current directory. With no `./`, one could pass for a flag."""
    entries = footprint.line.entries(footprint.cwd) if footprint.cwd else None
    if footprint.cwd is None or entries is None:
        return None
    names = footprint.line.made_in(footprint.cwd).union(entry.name for entry in entries)
    return None if any(name.startswith("-") for name in names) else Unknown(under=(footprint.cwd,))


def _is_directory(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir(follow_symlinks=False)
    except OSError:
        return False
