"""The steps of an apply. Each can be undone from what is on disk, however often that is cut off."""

import os
import stat
from contextlib import suppress

from msgspec import Struct

from reach_sandbox.preview.changes import is_same
from reach_sandbox.preview.tree import Place, Tree
from reach_worker.overlay import Entry


class Outdated(Exception):
    """These paths have changed since the previewed job started."""

    def __init__(self, *paths: str) -> None:
        self.paths = paths


class Swap(Struct, tag=True):
    """One rename, between a path and its slot on the stage. What was at the path ends up there."""

    path: bytes
    slot: str
    old: Entry | None
    new: Entry | None

    def do(self, tree: Tree, stage: int) -> None:
        path, slot = os.fsdecode(self.path), Place(stage, self.slot)
        try:
            with tree.at(path) as place:
                if self.old is None:
                    slot.move_to(place)
                elif self.new is None:
                    place.move_to(slot)
                else:
                    slot.swap_with(place)
        except FileExistsError, FileNotFoundError, NotADirectoryError:
            raise Outdated(path) from None
        # Looked at only now, when nobody can change it by its name any more.
        if self.old and not _holds_only(slot, self.old):
            raise Outdated(path)

    def undo(self, tree: Tree, stage: int) -> None:
        slot = Place(stage, self.slot)
        if self.new and (staged := slot.entry()) and staged.inode == self.new.inode:
            return  # never done, or undone already
        with (
            suppress(FileExistsError, FileNotFoundError, NotADirectoryError),
            tree.at(os.fsdecode(self.path)) as place,
        ):
            if not (self.new and _holds_only(place, self.new)):
                slot.move_to(place)
            elif slot.entry():
                slot.swap_with(place)
            else:
                place.move_to(slot)
            return
        if slot.entry():
            self._keep_both(tree, slot)

    def _keep_both(self, tree: Tree, slot: Place) -> None:
        """Someone has worked at the path since. Theirs stays, and the old one goes beside it."""
        folder, name = os.path.split(self.path)
        spare = b"%s.before-apply-%s" % (name[:200], os.urandom(4).hex().encode())
        above = tree.entry(os.fsdecode(folder))
        path = os.path.join(folder, spare) if above and above.is_directory else spare
        with tree.at(os.fsdecode(path)) as place:
            slot.move_to(place)


class Attributes(Struct, frozen=True):
    """None leaves one as it is."""

    mode: int
    owner: tuple[int, int] | None = None
    mtime: int | None = None

    def give_to(self, fd: int) -> None:
        """`fd` may be an O_PATH descriptor, which only its name in /proc lets us change."""
        file = f"/proc/self/fd/{fd}"
        if self.owner and self.owner != Entry.of(os.fstat(fd)).owner:
            os.chown(file, *self.owner)
        if self.mode != os.fstat(fd).st_mode:
            os.chmod(file, stat.S_IMODE(self.mode))
        if self.mtime is not None:
            os.utime(file, ns=(os.fstat(fd).st_atime_ns, self.mtime))


class Adjust(Struct, tag=True):
    """New attributes for a file that stays where it is."""

    path: bytes
    inode: int
    old: Attributes
    new: Attributes

    def do(self, tree: Tree, stage: int) -> None:
        with tree.at(os.fsdecode(self.path)) as place, place.opened(os.O_PATH) as fd:
            if os.fstat(fd).st_ino != self.inode:
                raise Outdated(os.fsdecode(self.path))
            self.new.give_to(fd)

    def undo(self, tree: Tree, stage: int) -> None:
        old, new = self.old, self.new
        with (
            suppress(FileNotFoundError, NotADirectoryError, PermissionError),
            tree.at(os.fsdecode(self.path)) as place,
            place.opened(os.O_PATH) as fd,
        ):
            now = Entry.of(os.fstat(fd))
            if now.inode == self.inode:  # only what is still as we set it goes back
                Attributes(
                    old.mode if now.mode == new.mode else now.mode,
                    old.owner if now.owner == new.owner else None,
                    old.mtime if now.mtime == new.mtime else None,
                ).give_to(fd)


Step = Swap | Adjust


def _holds_only(place: Place, entry: Entry) -> bool:
    """Whether that very file is there, unchanged; or that very directory, empty."""
    now = place.entry()
    if entry.is_directory:
        return now is not None and now.inode == entry.inode and not place.names()
    return is_same(entry, now)
