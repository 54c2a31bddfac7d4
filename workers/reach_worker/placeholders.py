"""New files outside the workspace. A right can be granted only on a file that exists."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

_UNTOUCHED = 1
"""A modification time, in nanoseconds, that no write leaves."""


def make(files: list[tuple[bytes, int]], umask: int) -> None:
    """Empty files with the given modes, ahead of the job."""
    for path, mode in files:
        with suppress(OSError):  # the job meets the same error, and reports it in its own words
            fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            try:
                os.fchmod(fd, mode & ~umask | stat.S_IWUSR)
                os.utime(fd, ns=(_UNTOUCHED, _UNTOUCHED))
            finally:
                os.close(fd)


def settle(files: list[tuple[bytes, int]]) -> None:
    """`check && touch done` must not leave `done` behind when the check fails."""
    for path, mode in files:
        with suppress(OSError):
            status = os.lstat(path)
            if status.st_size == 0 and status.st_mtime_ns <= _UNTOUCHED:
                os.unlink(path)
            elif not mode & stat.S_IWUSR and stat.S_ISREG(status.st_mode):
                os.chmod(path, status.st_mode & ~stat.S_IWUSR)


class Exports:
    """Code may want a file or a directory, so it makes either in its own /tmp, to be copied out."""

    def __init__(self, paths: list[bytes], private_tmp: Path) -> None:
        self._root = private_tmp
        self._paths = [Path(os.fsdecode(path)) for path in paths]
        for path in self._paths:
            if path.parent.is_dir():
                self._inside(path).parent.mkdir(parents=True, exist_ok=True)

    def copy_out(self) -> None:
        """Only once the job is dead. It follows no link, and replaces nothing."""
        for path in self._paths:
            source = self._inside(path)
            way = [each for each in source.parents if self._root in each.parents]
            if any(each.is_symlink() for each in way) or not os.path.lexists(source):
                continue
            if os.path.realpath(path) != str(path):
                raise OSError(0, "a symbolic link has appeared in its way", str(path))
            path.parent.mkdir(parents=True, exist_ok=True)
            if source.is_symlink():
                path.symlink_to(os.readlink(source))
            elif source.is_dir():
                shutil.copytree(source, path, symlinks=True, copy_function=_copy_new)
            else:
                _copy_new(source, path)

    def _inside(self, path: Path) -> Path:
        return self._root / path.relative_to("/tmp")


def _copy_new(source: str | Path, target: str | Path) -> None:
    if os.path.isfile(source):  # a socket or a FIFO means nothing once the job is gone
        with open(source, "rb") as reader, open(target, "xb") as writer:
            shutil.copyfileobj(reader, writer)
        shutil.copystat(source, target)
