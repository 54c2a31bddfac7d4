"""The changes as a unified diff, bounded however much the job wrote."""

import difflib
import json
import os
import stat
from collections.abc import Callable, Iterator, Sequence

from reach_sandbox.concealing import conceal
from reach_sandbox.preview.changes import Change, ChangeKind, Layers
from reach_sandbox.preview.tree import Tree
from reach_sandbox.units import format_size
from reach_worker.overlay import Entry

_LARGEST_FILE = 512 << 10
_LARGEST_DIFF = 4 << 20
_MOST_COMPARED = 10_000
"""Lines. Beyond that, difflib can take minutes."""


class _NotShown(Exception):
    pass


def render(
    layers: Layers,
    changes: Sequence[Change],
    may_show: Callable[[Change], bool],
    secrets: Sequence[str],
) -> str:
    origins = _origins(layers, changes)
    moved = {*origins, *origins.values()}
    sections, room = [], _LARGEST_DIFF
    for change in changes:
        lines = list(_attributes(change))
        if change.path in origins:
            lines.append(f"moved from {_quoted(origins[change.path])}")
        if not (change.in_place or change.path in moved):
            try:
                if room <= 0:
                    raise _NotShown("the diff is too long")
                lines += _hunks(layers, change, may_show, secrets)
            except _NotShown as cause:
                lines.append(f"content not shown: {cause}")
        if lines:
            header = f"{change.kind} {change.type} {_quoted(change.path)}"
            sections.append("\n".join([header, *lines, ""]))
            room -= len(sections[-1])
    return conceal("".join(sections), secrets)


def _origins(layers: Layers, changes: Sequence[Change]) -> dict[str, str]:
    """For each new file that is a deleted one under another name, that one's path."""
    gone = {
        (change.before.size, change.before.mtime): change.path
        for change in changes
        if change.before and change.before.is_file and change.before.size and not change.after
    }
    origins = {}
    for change in changes:
        if change.kind is ChangeKind.CREATED and change.after and change.after.is_file:
            origin = gone.get((change.after.size, change.after.mtime))
            if origin and layers.same_content(origin, change.path):
                origins[change.path] = origin
    return origins


def _attributes(change: Change) -> Iterator[str]:
    before, after = change.before, change.after
    if after and not before and after.is_file and after.mode & 0o7111:
        yield f"mode {stat.filemode(after.mode)}"
    if before and after and before.mode != after.mode:
        yield f"mode {stat.filemode(before.mode)} -> {stat.filemode(after.mode)}"
    if before and after and before.owner != after.owner and os.geteuid() == 0:
        yield "owner {}:{} -> {}:{}".format(*before.owner, *after.owner)


def _hunks(
    layers: Layers, change: Change, may_show: Callable[[Change], bool], secrets: Sequence[str]
) -> Iterator[str]:
    old = _lines(layers.real, change.path, change.before, secrets)
    new = _lines(layers.upper, change.path, change.after, secrets)
    if old != new and not may_show(change):
        raise _NotShown("the policy does not let it be read")
    if old and new and max(len(old), len(new)) > _MOST_COMPARED:
        raise _NotShown(f"{len(new)} lines")
    old_name = _quoted(f"a/{change.path}") if change.before else os.devnull
    new_name = _quoted(f"b/{change.path}") if change.after else os.devnull
    for line in difflib.unified_diff(old, new, old_name, new_name):
        yield line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"


def _lines(tree: Tree, path: str, entry: Entry | None, secrets: Sequence[str]) -> list[str]:
    if entry is None or not (entry.is_file or stat.S_ISLNK(entry.mode)):
        return []
    if entry.size > _LARGEST_FILE:
        raise _NotShown(format_size(entry.size))
    try:
        with tree.at(path) as place:
            if not entry.is_file:
                return [f"link to {_quoted(place.link_target())}\n"]
            with place.reading() as file:
                content = file.read(_LARGEST_FILE) or b""
    except OSError as error:
        raise _NotShown(error.strerror) from None
    if b"\0" in content:
        raise _NotShown(f"binary, {format_size(entry.size)}")
    # Now, while a secret of several lines is still in one piece.
    *whole, rest = conceal(content.decode(errors="surrogateescape"), secrets).split("\n")
    return [f"{line}\n" for line in whole] + [rest] * bool(rest)


def _quoted(path: str) -> str:
    """A name with a line break in it must not pass for lines of the diff."""
    return path if path.isprintable() and '"' not in path else json.dumps(path)
