"""The map of one caller's files: which zone a path is in, and the baseline that follows."""

import os
import re
from enum import IntEnum, auto

from reach_sandbox.effects.model import Effect, Kind, Part, Scene
from reach_sandbox.policy.model import Baseline
from reach_sandbox.policy.paths import (
    PATH_KINDS,
    Trees,
    absolute,
    real_path,
    split_glob,
    with_links,
)
from reach_sandbox.policy.readable import moved_credentials, readable_paths
from reach_sandbox.policy.rules import Policy
from reach_sandbox.policy.workspace import find_repository
from reach_worker.paths import outermost, within

_HOOKS_OR_CONFIG = re.compile(
    r"/\.git/(modules/.+/|worktrees/[^/]+/)?(hooks|config|config\.worktree|commondir)(/|$)"
)


class Zone(IntEnum):
    """Where an effect lands."""

    INSIDE = auto()
    """In the workspace."""
    COMMON = auto()
    """Outside it, but every job may read it."""
    OUTSIDE = auto()
    GUARDED = auto()
    """A change to git's hooks or config."""
    VITAL = auto()
    """The removal of the workspace itself, or of its history."""
    PROTECTED = auto()
    KEEPER = auto()
    UNKNOWN = auto()
    NOWHERE = auto()
    """The effect is not on a path."""


def is_gits(effect: Effect, part: Part) -> bool:
    """Whether git itself has the effect: it may write its own directories, wherever they lie."""
    return part.program == "git" and not effect.redirect


class Territory:
    def __init__(
        self, policy: Policy, scene: Scene, keeper: tuple[str, ...], private: tuple[str, ...]
    ) -> None:
        self.home = scene.home
        self.workspace = scene.workspace
        self.anchor = scene.workspace or scene.cwd
        """What relative paths in the policy start from."""
        repository = find_repository(scene.workspace, scene.home) if scene.workspace else None
        self.git_directories = repository.git_directories if repository else ()
        self._marker = os.path.join(repository.top, ".git") if repository else ""

        protected = [split_glob(glob, self.anchor, self.home) for glob in policy.protected]
        protected += [(path, "") for path in (*private, *moved_credentials(scene))]
        resolved = [(real_path(base), rest) for base, rest in protected]
        kept = (*keeper, *private, *policy.files)
        self.baseline = Baseline(
            read=readable_paths(scene, repository),
            hidden=tuple(dict.fromkeys(base.rstrip("/") + rest or "/" for base, rest in resolved)),
            keeper=outermost(with_links(kept)),
            guarded=tuple(with_links(repository.guarded)) if repository else (),
        )

        # Both spellings count, since deleting a link names the link and not where it leads.
        protected = list(dict.fromkeys(protected + resolved))
        self._protected = Trees(
            (base for base, rest in protected if not rest), (glob for glob in protected if glob[1])
        )
        self._keeper = Trees({*kept, *self.baseline.keeper})
        self._guarded = Trees(self.baseline.guarded)
        self._readable = Trees(self.baseline.read)
        self._inside = Trees([scene.workspace] if scene.workspace else [])
        self._history = Trees(self.git_directories)

    def zone(self, effect: Effect, part: Part) -> Zone:
        path = effect.target
        if effect.kind not in PATH_KINDS:
            return Zone.NOWHERE
        if path is None:
            return Zone.UNKNOWN
        if effect.kind is not Kind.READ:
            return self._zone_of_change(path, effect, part)
        if path in self._protected:
            return Zone.PROTECTED
        if path in self._inside:
            return Zone.INSIDE
        return Zone.COMMON if path in self._readable else Zone.OUTSIDE

    def _zone_of_change(self, path: str, effect: Effect, part: Part) -> Zone:
        if path in self._keeper:
            return Zone.KEEPER
        if path in self._protected:
            return Zone.PROTECTED
        by_git = is_gits(effect, part)
        if by_git:
            path = self.in_git_directory(path)
        if path in self._guarded or _HOOKS_OR_CONFIG.search(path):
            return Zone.GUARDED
        deletes = effect.kind is Kind.DELETE
        if path in self._history:
            if by_git:
                return Zone.INSIDE
            if (deletes and effect.recursive) or (effect.entry and path in self.git_directories):
                return Zone.VITAL
        if path in self._inside:
            whole = deletes and path == self.workspace and not effect.partial
            return Zone.VITAL if whole else Zone.INSIDE
        return Zone.OUTSIDE

    def is_anchored(self, written: str) -> bool:
        """Without a workspace, a relative path may still forbid, but it permits nothing."""
        return self.workspace is not None or written.startswith(("/", "~"))

    def trusted(self, path: str) -> str:
        """Where a path in an allow rule leads.

        Links in the workspace are not followed: any job could have planted them.
        """
        return path if path in self._inside else real_path(path)

    def granted(self, written: tuple[str, ...]) -> tuple[str, ...]:
        """The paths of a rule's grant, less those that no rule can give."""
        anchored = filter(self.is_anchored, written)
        paths = (self.trusted(absolute(path, self.anchor, self.home)) for path in anchored)
        return tuple(one for one in paths if one == real_path(one) and one not in self._protected)

    def in_git_directory(self, path: str) -> str:
        """What git means by a path under `.git`, which in a worktree or submodule is a file."""
        if self.git_directories and within(path, self._marker):
            return self.git_directories[-1] + path.removeprefix(self._marker)
        return path

    def guarded_by(self, path: str) -> list[str]:
        """The guarded paths that must be opened for `path` to be changed."""
        return [one for one in self.baseline.guarded if within(path, one) or within(one, path)]

    @staticmethod
    def place_of_change(path: str, effect: Effect) -> str:
        """What must be writable for an effect on `path`: the path itself, or a directory above."""
        makes_tree = effect.recursive and not os.path.lexists(path)
        if not effect.entry and not makes_tree and effect.kind is Kind.WRITE:
            return path
        if effect.partial and os.path.isdir(path):
            return path
        directory = os.path.dirname(path)
        while effect.kind is Kind.WRITE and not os.path.lexists(directory):
            directory = os.path.dirname(directory)
        return directory

    def is_inside(self, path: str) -> bool:
        return path in self._inside
