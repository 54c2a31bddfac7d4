"""Whether applying a patch removes a file."""

import os
import re

from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.words import Arg

MAX_PATCH = 1 << 20

# Git's header, a missing side, and an empty side in unified and in context form.
_REMOVES = re.compile(r"deleted file mode |\+\+\+ /dev/null| \+0,0 @@|--- 0 ----")
_CREATES = re.compile(r"new file mode |--- /dev/null|@@ -0,0 |\*\*\* 0 \*\*\*\*")
_MAY_REVERSE = frozenset(["--reverse", "--batch"])


def heed_patches(
    names: list[Arg], arguments: Arguments, stdin: Arg | None, footprint: Footprint
) -> None:
    """`-` is standard input. A patch that cannot be read now may remove anything."""
    redirected = [e.target for e in footprint.effects if e.redirect and e.kind is Kind.READ]
    texts: list[Arg | None] = []
    if names.count("-") == 1 and len(names) > 1 and "-" not in arguments.operands:
        names = [name for name in names if name != "-"]  # it was only the default
    for name in names:
        if name != "-":
            footprint.touch(Kind.READ, name)
            texts.append(_content(footprint.resolve(name), footprint))
        elif stdin is None and redirected:
            texts += [_content(path, footprint) for path in redirected]
        else:
            texts.append(stdin)
    marks = [_REMOVES] if arguments.flags.isdisjoint(_MAY_REVERSE) else [_REMOVES, _CREATES]
    if any(not isinstance(text, str) or any(m.search(text) for m in marks) for text in texts):
        footprint.touch(Kind.DELETE, footprint.beside("."))


def _content(path: str | None, footprint: Footprint) -> str | None:
    if path is None or footprint.line.has_written(path) or path.startswith(("/dev/", "/proc/")):
        return None
    if not os.path.lexists(path):
        return ""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > MAX_PATCH:
            return None
        footprint.line.spend(os.path.getsize(path) >> 12)
        with open(path, encoding="latin-1") as file:
            return file.read(MAX_PATCH)
    except OSError:
        return None
