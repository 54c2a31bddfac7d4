"""Copies the new content onto the stage, and plans the steps that move it into the workspace."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress

from reach_sandbox.preview.changes import Change, Layers
from reach_sandbox.preview.steps import Adjust, Attributes, Step, Swap
from reach_sandbox.preview.tree import Place
from reach_worker.overlay import OWN_XATTRS, Entry

_OPEN = stat.S_IRWXU


class Stager:
    """The stage is flat, with a slot for each change. A directory arrives and leaves empty."""

    def __init__(self, layers: Layers, stage: int) -> None:
        self._layers, self._stage = layers, stage
        self._first_names: dict[int, str] = {}

    def plan(self, changes: Sequence[Change]) -> list[Step]:
        """The workspace is not touched yet."""
        closed = dict(self._closed_folders(changes))
        final = {
            path: Adjust(os.fsencode(path), entry.inode, _opened(entry), Attributes(entry.mode))
            for path, entry in closed.items()
        }
        opening = [Adjust(each.path, each.inode, each.new, each.old) for each in final.values()]
        removals, arrivals = [], []
        for number, change in enumerate(changes):
            path, before, after = os.fsencode(change.path), change.before, change.after
            final.pop(change.path, None)
            if after is None:
                removals.append(Swap(path, str(number), before, None))
            elif before and change.in_place:
                old = _opened(before) if change.path in closed else _attributes(before)
                final[change.path] = Adjust(path, before.inode, old, _attributes(after))
            else:
                staged = self._put(Place(self._stage, str(number)), change.path, after)
                arrivals.append(Swap(path, str(number), before, staged))
                if after.is_directory:  # it gets its own mode and time once it is filled
                    own = Attributes(after.mode, mtime=after.mtime)
                    final[change.path] = Adjust(path, staged.inode, Attributes(staged.mode), own)
        closing = sorted(final.values(), key=lambda step: _depth(step.path), reverse=True)
        return [*opening, *reversed(removals), *arrivals, *closing]

    def _closed_folders(self, changes: Sequence[Change]) -> Iterator[tuple[str, Entry]]:
        """The job must have opened these to work in them, and so must we. Outer ones come first."""
        moved = [change.path for change in changes if not change.in_place]
        folders = {*moved, *(os.path.dirname(path) or "." for path in moved)}
        for path in sorted(folders, key=lambda path: _depth(os.fsencode(path))):
            entry = self._layers.before(path)
            if entry and entry.is_directory and entry.mode & _OPEN != _OPEN and os.geteuid() != 0:
                yield path, entry

    def _put(self, slot: Place, path: str, entry: Entry) -> Entry:
        source = f"{self._layers.upper.root}/{path}"
        first = self._first_names.setdefault(entry.inode, slot.name)
        if first != slot.name:
            stage = slot.folder
            os.link(first, slot.name, src_dir_fd=stage, dst_dir_fd=stage, follow_symlinks=False)
        elif entry.is_directory:
            os.mkdir(slot.name, _OPEN, dir_fd=slot.folder)
        elif entry.is_file:
            _copy_content(source, slot)
        elif stat.S_ISLNK(entry.mode):
            os.symlink(os.readlink(source), slot.name, dir_fd=slot.folder)
        else:
            os.mknod(slot.name, entry.mode, os.lstat(source).st_rdev, dir_fd=slot.folder)
        with slot.opened(os.O_PATH) as fd:
            if entry.is_directory or entry.is_file:
                _copy_extended_attributes(source, fd)
            mode = entry.mode | _OPEN if entry.is_directory else entry.mode
            Attributes(mode, entry.owner, entry.mtime).give_to(fd)
            return Entry.of(os.fstat(fd))


def _depth(path: bytes) -> int:
    return 0 if path == b"." else path.count(b"/") + 1


def _opened(folder: Entry) -> Attributes:
    return Attributes(folder.mode | _OPEN)


def _attributes(entry: Entry) -> Attributes:
    owner = entry.owner if os.geteuid() == 0 else None
    return Attributes(entry.mode, owner, None if entry.is_directory else entry.mtime)


def _copy_content(source: str, slot: Place) -> None:
    """Holes stay holes."""
    with open(source, "rb") as file, slot.opened(os.O_WRONLY | os.O_CREAT | os.O_EXCL) as copy:
        for start, end in _extents(file.fileno()):
            os.lseek(copy, start, os.SEEK_SET)
            while start < end:
                start += os.sendfile(copy, file.fileno(), start, end - start)
        os.ftruncate(copy, os.fstat(file.fileno()).st_size)
        os.fsync(copy)


def _extents(fd: int) -> Iterator[tuple[int, int]]:
    end = 0
    while True:
        try:
            start = os.lseek(fd, end, os.SEEK_DATA)
        except OSError as error:
            if error.errno == errno.ENXIO:
                return
            raise
        yield start, (end := os.lseek(fd, start, os.SEEK_HOLE))


def _copy_extended_attributes(source: str, fd: int) -> None:
    for name in os.listxattr(source):
        if not name.startswith(OWN_XATTRS):
            with suppress(OSError):  # as with `cp -a`: the workspace's file system may have none
                os.setxattr(f"/proc/self/fd/{fd}", name, os.getxattr(source, name))
