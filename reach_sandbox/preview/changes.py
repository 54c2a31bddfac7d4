"""Reads the upper layer as changes to the workspace, and tells which of them are out of date."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from typing import Any

from msgspec import Struct, msgpack

from reach_sandbox.preview.tree import Tree
from reach_sandbox.preview.view import View
from reach_worker.overlay import OWN_XATTRS, SNAPSHOT, Entry, Snapshot

_TYPES = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "directory",
    stat.S_IFLNK: "link",
    stat.S_IFIFO: "fifo",
}
_CHUNK = 1 << 20


class ChangeKind(StrEnum):
    CREATED = "created"
    CHANGED = "changed"
    DELETED = "deleted"
    TOUCHED = "touched"
    """Content, mode and owner are as they were."""


class Change(Struct, frozen=True):
    path: str
    """Relative to the workspace."""
    kind: ChangeKind
    before: Entry | None
    after: Entry | None
    in_place: bool = False
    """The file stays, and gets a new mode, owner or time."""

    @property
    def type(self) -> str:
        entry = self.after or self.before
        assert entry is not None
        return _TYPES.get(stat.S_IFMT(entry.mode), "special")

    def to_dict(self) -> dict[str, Any]:
        return {"path": self.path, "kind": self.kind, "type": self.type}


class Layers:
    """The workspace as it is, as the job found it, and what the job wrote over it."""

    def __init__(self, view: View, workspace: str) -> None:
        self.real, self.upper = Tree(workspace), Tree(str(view.upper))
        self._snapshot = msgpack.decode((view.folder / SNAPSHOT).read_bytes(), type=Snapshot)
        self._written: dict[int, Entry] = {}

    def before(self, path: str) -> Entry | None:
        folder, name = os.path.split(os.fsencode(path))
        if name in (b"", b"."):
            return self._snapshot.root
        return self._snapshot.listings.get(folder, {}).get(name)

    def changes(self) -> list[Change]:
        """Each directory comes before what is in it."""
        found: list[Change] = []
        pending = [("", self._after(""), False)]
        while pending:
            path, after, opaque = pending.pop()
            if change := self._compare(path, self.before(path), after):
                found.append(change)
            written = set()
            if after and after.is_directory:
                written = set(os.listdir(f"{self.upper.root}/{path}"))
                opaque = opaque or _is_opaque(f"{self.upper.root}/{path}")
            else:
                opaque = True
            # Where nothing shows through, what the upper layer lacks is gone.
            for name in sorted(written | self._names_before(path) if opaque else written)[::-1]:
                inner = os.path.join(path, name)
                pending.append((inner, self._after(inner) if name in written else None, opaque))
        return found

    def outdated(self, changes: Iterable[Change]) -> list[str]:
        """The paths that someone else has changed since the job started."""
        stale: set[str] = set()
        folders: set[str] = set()
        for change in changes:
            if not self._is_as_before(change):
                stale.add(change.path)
            folders.add(os.path.dirname(change.path))
        for folder in folders:
            before, now = self.before(folder), self.real.entry(folder)
            if before and before.is_directory and not (now and now.inode == before.inode):
                stale.add(folder or ".")
        return sorted(stale)

    def same_content(self, old_path: str, new_path: str) -> bool:
        """Of two regular files. One that cannot be read counts as different."""
        with (
            suppress(OSError),
            self.real.at(old_path) as place,
            place.reading() as old,
            open(f"{self.upper.root}/{new_path}", "rb") as new,
        ):
            while (chunk := old.read(_CHUNK)) == new.read(_CHUNK):
                if not chunk:
                    return True
        return False

    def _names_before(self, path: str) -> set[str]:
        return set(map(os.fsdecode, self._snapshot.listings.get(os.fsencode(path), ())))

    def _after(self, path: str) -> Entry | None:
        """As the job left it. We then open it to ourselves, whatever mode the job gave it."""
        file = f"{self.upper.root}/{path}"
        status = os.lstat(file)
        whiteout = stat.S_ISCHR(status.st_mode) and status.st_rdev == 0
        if whiteout or stat.S_ISSOCK(status.st_mode):  # a socket means nothing once the job is gone
            return None
        entry = self._written.setdefault(status.st_ino, Entry.of(status))
        if entry.is_directory or entry.is_file:
            os.chmod(file, 0o700)
        return entry

    def _compare(self, path: str, before: Entry | None, after: Entry | None) -> Change | None:
        if before is None:
            return Change(path, ChangeKind.CREATED, None, after) if after else None
        if after is None:
            return Change(path, ChangeKind.DELETED, before, None)
        if not self._holds_the_same(path, before, after):
            return Change(path, ChangeKind.CHANGED, before, after)
        # A link has no attributes to set in place, and a file with new names is staged with them.
        in_place = after.is_directory or (
            not stat.S_ISLNK(after.mode) and os.lstat(f"{self.upper.root}/{path}").st_nlink == 1
        )
        if _permissions(before) != _permissions(after):
            return Change(path or ".", ChangeKind.CHANGED, before, after, in_place)
        if not after.is_directory and (before.mtime != after.mtime or not in_place):
            return Change(path, ChangeKind.TOUCHED, before, after, in_place)
        return None

    def _holds_the_same(self, path: str, before: Entry, after: Entry) -> bool:
        if stat.S_IFMT(before.mode) != stat.S_IFMT(after.mode):
            return False
        if stat.S_ISLNK(after.mode):
            with suppress(OSError), self.real.at(path) as place:
                return place.link_target() == os.readlink(f"{self.upper.root}/{path}")
            return False
        return not after.is_file or (before.size == after.size and self.same_content(path, path))

    def _is_as_before(self, change: Change) -> bool:
        before, now = change.before, self.real.entry(change.path)
        if before is None or now is None:
            return before is now
        if not before.is_directory:
            return is_same(before, now) and before.ctime == now.ctime
        if not is_same(before, now):
            return False
        with self.real.at(change.path) as place:
            return change.in_place or set(place.names()) <= self._names_before(change.path)


def is_same(one: Entry, other: Entry | None) -> bool:
    """As far as can be told after a rename, which sets the change time."""
    if other is None or (one.inode, _permissions(one)) != (other.inode, _permissions(other)):
        return False
    return one.is_directory or (one.size, one.mtime) == (other.size, other.mtime)


def _permissions(entry: Entry) -> tuple[object, ...]:
    """Only root's jobs see the true owners, or can change them."""
    return entry.mode, entry.owner if os.geteuid() == 0 else None


def _is_opaque(folder: str) -> bool:
    with suppress(OSError):
        return os.getxattr(folder, f"{OWN_XATTRS}opaque") == b"y"
    return False
