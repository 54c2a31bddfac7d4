"""A confinement's paths as they stand on disk now, and whether they still do."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from reach_worker import landlock
from reach_worker.messages import Confinement
from reach_worker.paths import beneath, within_any

DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")

_FIXTURES = frozenset({"/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/opt", "/proc", "/sys"})
"""Nobody replaces these on a running system, so they need no look before each job."""

Identity = tuple[int, ...] | None


class Layout:
    """Mounts and Landlock rules hold inodes, not names, so each name used here is watched."""

    def __init__(self, confinement: Confinement) -> None:
        self._watched: dict[tuple[str, bool], Identity] = {}
        keeper = _decode(confinement.keeper)
        wanted = _decode(confinement.write)
        self.write = self._existing(path for path in wanted if not within_any(path, keeper))
        self.sockets = self._existing(_decode(confinement.sockets))
        self.always_read = self._existing(_decode(confinement.read) + wanted + self.sockets)
        self.read = self._existing(self.always_read + _decode(confinement.shared))
        hidden = [*self._hidden_paths(_decode(confinement.hidden)), *self._disks()]
        self.hidden = self._existing(hidden)
        self.keeper = self._existing(path for path in keeper if within_any(path, self.write))
        guarded = [path for path in _decode(confinement.guarded) if path not in wanted]
        self.guarded = self._existing(path for path in guarded if within_any(path, self.write))
        # Where there is no repository yet, `git init` may make one.
        kept = keeper + [path for path in guarded if os.path.isdir(os.path.dirname(path))]
        self.forbidden = [
            path
            for path in kept
            if within_any(path, self.write) and not within_any(path, self.keeper + self.guarded)
        ]
        """Paths that do not exist, and that a job could but must not make."""
        for path in guarded:
            if within_any(path, self.write):
                self._watch(os.path.dirname(path), entries=False)

    def is_current(self) -> bool:
        return [_identify(*watch) for watch in self._watched] == list(self._watched.values())

    def whole_rules(self, read: Iterable[str]) -> Iterator[tuple[str, int]]:
        """Landlock rules for where something else takes out the hidden and the read-only."""
        yield from ((path, landlock.READ) for path in read)
        yield from ((path, landlock.WRITE) for path in self.write)

    def split_rules(self) -> Iterator[tuple[str, int]]:
        """Landlock rules for where nothing else does."""
        for path in self.read:
            yield from self._around(path, self.hidden, landlock.READ)
        for path in self.write:
            yield from self._around(path, self.hidden + self.keeper, landlock.WRITE)

    def _around(self, path: str, holes: list[str], rights: int) -> Iterator[tuple[str, int]]:
        """Landlock cannot deny inside an allowed directory, so allow each other entry."""
        if within_any(path, holes):
            return
        inner = [hole for hole in holes if beneath(hole, path)]
        if not inner:
            yield path, rights
            return
        self._watch(path, entries=True)
        # That covers its entries too.
        self._watched = {
            (other, entries): seen
            for (other, entries), seen in self._watched.items()
            if entries or os.path.dirname(other) != path
        }
        yield path, landlock.READ_DIR
        if os.access(path, os.R_OK):
            for entry in list(os.scandir(path)):
                if not entry.is_symlink():
                    yield from self._around(entry.path, inner, rights)

    def _hidden_paths(self, patterns: list[str]) -> Iterator[str]:
        for pattern in patterns:
            paths = [pattern]
            if glob.has_magic(pattern):
                paths += self._expand(pattern)
            for path in map(os.path.realpath, paths):
                if within_any(path, self.read) or any(beneath(root, path) for root in self.read):
                    yield path

    def _expand(self, pattern: str) -> list[str]:
        """Each directory on the way is watched, since a new match may appear in it."""
        for way in Path(pattern).parents:
            for folder in _glob(os.path.join(way, "")):
                if within_any(folder := os.path.normpath(folder), self.read):
                    self._watch(folder, entries=True)
            if not glob.has_magic(str(way)):
                break
        return _glob(pattern)

    def _disks(self) -> Iterator[str]:
        """A disk holds every hidden file, so a grant of / or /dev leaves it out."""
        if within_any("/dev", self.read):
            for path in glob.glob("/dev/*") + glob.glob("/dev/mapper/*"):
                if (
                    path not in self.read
                    and not os.path.islink(path)
                    and Path(path).is_block_device()
                ):
                    yield path

    def _existing(self, paths: Iterable[str]) -> list[str]:
        """Parents come before their children."""
        return [path for path in sorted(set(paths)) if self._watch(path, entries=False)]

    def _watch(self, path: str, entries: bool) -> Identity:
        if path in _FIXTURES and not entries:
            return _identify(path, entries)
        return self._watched.setdefault((path, entries), _identify(path, entries))


def _glob(pattern: str) -> list[str]:
    return glob.glob(pattern, recursive=True, include_hidden=True)


def _decode(paths: Iterable[bytes]) -> list[str]:
    return [os.fsdecode(path) for path in paths]


def _identify(path: str, entries: bool) -> Identity:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_ctime_ns if entries else 0
