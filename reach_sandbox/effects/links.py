"""What links mean: those that a line makes or moves, and those that a walk goes through."""

import os
from collections.abc import Sequence

from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.roles import Roles
from reach_sandbox.effects.words import ONE_WORD, SCRATCH, Arg
from reach_worker.paths import within

MAX_TREES = 256


def heed_links(roles: Roles, args: Sequence[Arg]) -> None:
    footprint, by_role = roles.footprint, roles.deferred
    for source in by_role.get("link", ()):
        footprint.touch(Kind.READ, source)  # a link is a way to the file
    carried = by_role.get("move", [])
    if roles.behaviour.recursive:  # otherwise a copy follows the link
        carried = carried + by_role.get("copy", [])
    carries_link = any(_is_link(source, footprint) for source in carried)
    if carries_link:
        for effect in footprint.effects:
            if effect.kind is Kind.WRITE and effect.target:
                footprint.line.add_link(effect.target)
    # What moves to the job's TMPDIR is lost with it, and a link there leads out of it.
    if (carries_link or "link" in by_role or "move" in by_role) and SCRATCH in args:
        footprint.touch(Kind.DELETE, ONE_WORD)


def read_through_links(footprint: Footprint) -> None:
    """Add the places outside the trees that it reads to which their links lead."""
    trees = [
        e.target for e in footprint.effects if e.kind is Kind.READ and e.recursive and e.target
    ]
    pending = list(trees)
    while pending:
        entries = footprint.line.entries(pending.pop())
        if entries is None or len(trees) > MAX_TREES:
            footprint.touch(Kind.READ, ONE_WORD)
            return
        for entry in entries:
            if not entry.is_symlink():
                pending += [entry.path] if entry.is_dir() else []
                continue
            target = footprint.resolve(entry.path)
            if target and not any(within(target, tree) for tree in trees):
                footprint.touch(Kind.READ, target, recursive=os.path.isdir(target))
                trees.append(target)
                pending.append(target)


def _is_link(name: Arg, footprint: Footprint) -> bool:
    path = footprint.resolve(name, follow=False)
    return path is not None and (path in footprint.line.links or os.path.islink(path))
