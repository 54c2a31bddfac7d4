"""Reaches into a directory that others can write, and never through a symbolic link."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from reach_worker.overlay import Entry

_RENAME_NOREPLACE, _RENAME_EXCHANGE = 1, 2
_DIRECTORY = os.O_DIRECTORY | os.O_NOFOLLOW

_libc = ctypes.CDLL(None, use_errno=True)


class Place(NamedTuple):
    """A name in an open directory."""

    folder: int
    name: str

    def entry(self) -> Entry | None:
        try:
            return Entry.of(os.lstat(self.name, dir_fd=self.folder))
        except FileNotFoundError:
            return None

    @contextmanager
    def opened(self, flags: int) -> Iterator[int]:
        fd = os.open(self.name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=self.folder)
        try:
            yield fd
        finally:
            os.close(fd)

    @contextmanager
    def reading(self) -> Iterator[BinaryIO]:
        with self.opened(os.O_RDONLY) as fd, open(fd, "rb", closefd=False) as file:
            yield file

    def link_target(self) -> str:
        return os.readlink(self.name, dir_fd=self.folder)

    def names(self) -> list[str]:
        with self.opened(os.O_DIRECTORY) as fd:
            return os.listdir(fd)

    def sync(self) -> None:
        with self.opened(os.O_RDONLY) as fd:
            os.fsync(fd)

    def move_to(self, target: Place) -> None:
        """Fails if something is there."""
        self._rename(target, _RENAME_NOREPLACE)

    def swap_with(self, other: Place) -> None:
        self._rename(other, _RENAME_EXCHANGE)

    def _rename(self, other: Place, flags: int) -> None:
        old, new = os.fsencode(self.name), os.fsencode(other.name)
        if _libc.renameat2(self.folder, old, other.folder, new, flags):
            raise OSError(code := ctypes.get_errno(), os.strerror(code))


class Tree(NamedTuple):
    root: str

    @contextmanager
    def at(self, path: str) -> Iterator[Place]:
        """`path` is relative. A link on the way to it raises NotADirectoryError."""
        *way, name = path.split("/")
        folder = os.open(self.root, os.O_PATH | _DIRECTORY)
        try:
            for step in way:
                above, folder = folder, os.open(step, os.O_PATH | _DIRECTORY, dir_fd=folder)
                os.close(above)
            yield Place(folder, name or ".")
        finally:
            os.close(folder)

    def entry(self, path: str) -> Entry | None:
        try:
            with self.at(path) as place:
                return place.entry()
        except FileNotFoundError, NotADirectoryError:
            return None
