"""Applies all of a preview or none of it, whenever the process dies.

Three files in the preview's folder say how far it got:

    stage   where new content waits, and what it replaces is kept
    steps   the plan, while it is being carried out. Whoever finds it undoes it.
    done    the same file, renamed once every step is on disk
"""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import msgpack

from reach_sandbox.preview.changes import Change, Layers
from reach_sandbox.preview.staging import Stager
from reach_sandbox.preview.steps import Outdated, Step
from reach_sandbox.preview.tree import Place, Tree
from reach_sandbox.preview.view import View


class Journal:
    def __init__(self, view: View) -> None:
        self._folder = view.folder
        self._stage, self._steps, self._done = (
            view.folder / name for name in ("stage", "steps", "done")
        )

    @property
    def is_done(self) -> bool:
        return self._done.exists()

    @property
    def awaits_workspace(self) -> bool:
        """There is an apply to undo, in a workspace that was moved or is not mounted."""
        return self._steps.exists() and not os.path.isdir(self._places()[0])

    def apply(self, layers: Layers | None, changes: Sequence[Change]) -> None:
        """Whatever comes of it, `settle` must follow."""
        if layers and changes:
            workspace = layers.real.root
            # A rename cannot cross mounts. Only then does the stage lie in the workspace.
            home = str(self._folder) if _share_a_mount(self._folder, workspace) else workspace
            location = f"{home}/.reach-apply-{os.urandom(8).hex()}"
            self._write(self._stage, (os.fsencode(workspace), os.fsencode(location)))
            os.mkdir(location, 0o700)
            with _opened(location) as stage:
                self._carry_out(layers, changes, stage)
            self._steps.rename(self._done)
        else:
            self._done.touch()
        _sync(self._folder)

    def settle(self) -> None:
        """Undo an apply that is not done, and clear the stage."""
        if not self._stage.exists():
            return
        workspace, location = self._places()
        if os.path.lexists(location):
            with _opened(location) as stage:
                if self._steps.exists():
                    self._undo(Tree(workspace), stage)
                for name in os.listdir(stage):
                    entry = Place(stage, name).entry()
                    (os.rmdir if entry and entry.is_directory else os.unlink)(name, dir_fd=stage)
            os.rmdir(location)
        self._stage.unlink()

    def _places(self) -> list[str]:
        """The workspace and the stage."""
        return list(map(os.fsdecode, msgpack.decode(self._stage.read_bytes())))

    def _carry_out(self, layers: Layers, changes: Sequence[Change], stage: int) -> None:
        steps = Stager(layers, stage).plan(changes)
        os.fsync(stage)
        self._write(self._steps, steps)
        if stale := layers.outdated(changes):
            raise Outdated(*stale)
        for step in steps:
            step.do(layers.real, stage)
        _sync_folders(layers.real, steps, stage)

    def _undo(self, tree: Tree, stage: int) -> None:
        steps = msgpack.decode(self._steps.read_bytes(), type=list[Step])
        for step in reversed(steps):
            step.undo(tree, stage)
        _sync_folders(tree, steps, stage)
        self._steps.unlink()
        _sync(self._folder)

    def _write(self, file: Path, value: object) -> None:
        draft = file.with_suffix(".draft")
        draft.write_bytes(msgpack.encode(value))
        _sync(draft)
        draft.rename(file)
        _sync(self._folder)


def _share_a_mount(folder: Path, workspace: str) -> bool:
    """The kernel compares the mounts before it looks for the file."""
    try:
        os.rename(folder / "no such file", f"{workspace}/no such file")
    except OSError as error:
        return error.errno != errno.EXDEV
    return True


@contextmanager
def _opened(location: str) -> Iterator[int]:
    home, name = os.path.split(location)
    with Tree(home).at(name) as place, place.opened(os.O_DIRECTORY) as stage:
        yield stage


def _sync(path: Path) -> None:
    with Tree(str(path.parent)).at(path.name) as place:
        place.sync()


def _sync_folders(tree: Tree, steps: Sequence[Step], stage: int) -> None:
    for folder in {os.fsdecode(os.path.dirname(step.path)) for step in steps}:
        gone_or_closed = suppress(FileNotFoundError, NotADirectoryError, PermissionError)
        with gone_or_closed, tree.at(folder) as place, place.opened(os.O_DIRECTORY) as fd:
            os.fsync(fd)
    os.fsync(stage)
