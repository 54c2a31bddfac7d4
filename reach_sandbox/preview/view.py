"""A preview's folder in the state directory. Whoever holds its lock keeps it from being swept."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reach_sandbox.state import State
from reach_worker.messages import Overlay
lazy from reach_sandbox.preview.recovery import wind_up


class View:
    def __init__(self, folder: Path) -> None:
        self.folder, self.upper = folder, folder / Overlay.UPPER
        self.job = int(folder.name)
        self.lock = _lock(folder, fcntl.LOCK_NB)

    @classmethod
    def create(cls, state: State, job: int, workspace: str) -> View:
        folder = Path(state.previews, str(job))
        with _alone(state):
            folder.mkdir(0o700)
            view = cls(folder)
        # The upper layer's root stands in for the workspace's own directory.
        root = os.stat(workspace)
        view.upper.mkdir()
        with suppress(PermissionError):
            os.chown(view.upper, root.st_uid, root.st_gid)
        view.upper.chmod(stat.S_IMODE(root.st_mode))
        return view

    @classmethod
    def abandoned(cls, state: State) -> Iterator[View]:
        for name in filter(str.isdecimal, os.listdir(state.previews)):
            try:
                with _alone(state):
                    view = cls(Path(state.previews, name))
            except BlockingIOError, FileNotFoundError, NotADirectoryError:
                continue
            yield view

    def remove(self) -> None:
        """Without recursion or long paths: a job chose the depth and the modes of what is here."""
        pending, emptied = [self.folder], []
        while pending:
            emptied.append(pending.pop())
            for entry in list(os.scandir(emptied[-1])):
                if entry.is_dir(follow_symlinks=False):
                    os.chmod(entry, 0o700)
                    pending.append(Path(entry).rename(self.folder / os.urandom(8).hex()))
                else:
                    os.unlink(entry)
        for folder in reversed(emptied):
            folder.rmdir()

    def release(self) -> None:
        os.close(self.lock)


def sweep(state: State) -> None:
    """Wind up the previews whose process has died. As a rule there is none, and nothing to load."""
    if os.path.isdir(state.previews):
        for view in View.abandoned(state):
            wind_up(view, state)


@contextmanager
def _alone(state: State) -> Iterator[None]:
    """A folder that was just made must not be taken for an abandoned one."""
    fd = _lock(Path(state.previews))
    try:
        yield
    finally:
        os.close(fd)


def _lock(folder: Path, flags: int = 0) -> int:
    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | flags)
    except BaseException:
        os.close(fd)
        raise
    return fd
