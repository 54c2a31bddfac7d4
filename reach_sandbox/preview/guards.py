"""Paths that no apply may change. Mounts guard those that exist; this guards the rest too."""

import os

from reach_sandbox.caller import Caller
from reach_sandbox.effects.model import Effect, Kind, Part, Scene
from reach_sandbox.policy.territory import Territory, Zone
from reach_sandbox.preview.changes import Change
from reach_worker.paths import within_any

_ANY_PROGRAM = Part("", None, (), ())


class Guards:
    def __init__(self, caller: Caller) -> None:
        self._workspace, baseline = caller.key_space, caller.baseline
        scene = Scene(caller.cwd, caller.home, caller.environ, caller.workspace)
        self._territory = Territory(caller.policy, scene, baseline.keeper, ())
        self._kept = (*baseline.keeper, *baseline.guarded, *baseline.hidden)

    def forbid(self, change: Change) -> bool:
        path = os.path.normpath(os.path.join(self._workspace, change.path))
        zone = self._territory.zone(Effect(Kind.WRITE, path), _ANY_PROGRAM)
        if zone in (Zone.KEEPER, Zone.PROTECTED) or within_any(path, self._kept):
            return True
        if change.after is None:
            return False  # a repository inside the workspace may go, hooks and all
        # A link or a `.git` file would bring a whole directory, unseen, to a guarded place.
        leads_there = os.path.basename(path) == ".git" or any(
            within_any(kept, [path]) for kept in self._kept
        )
        return zone is Zone.GUARDED or (leads_there and not change.after.is_directory)
