"""The places where a written file is later run, outside any sandbox."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from msgspec import Struct

from reach_sandbox.effects.model import Scene
from reach_sandbox.policy.paths import absolute
from reach_sandbox.policy.workspace import SHARED_DIRECTORIES
from reach_worker.paths import within

# A final slash marks a directory.
_STARTUP = {
    "a shell runs at start-up": (
        "~/.bashrc ~/.bash_profile ~/.bash_login ~/.bash_aliases ~/.profile ~/.zshrc ~/.zshenv"
        " ~/.zprofile ~/.config/fish/config.fish ~/.config/fish/conf.d/ /etc/profile"
        " /etc/profile.d/ /etc/bash.bashrc /etc/zsh/ /etc/environment"
    ),
    "cron runs": (
        "/etc/crontab /etc/cron.d/ /etc/cron.hourly/ /etc/cron.daily/ /etc/cron.weekly/"
        " /etc/cron.monthly/ /var/spool/cron/"
    ),
    "systemd or the desktop starts": (
        "~/.config/systemd/ ~/.local/share/systemd/ ~/.config/autostart/ /etc/systemd/"
        " /usr/lib/systemd/ /run/systemd/system/ /etc/init.d/ /etc/rc.local"
    ),
    "git takes commands from": (
        "~/.gitconfig ~/.config/git/config /etc/gitconfig .git/hooks/ .git/config"
    ),
    "decides what runs as root": "/etc/sudoers /etc/sudoers.d/ /etc/ld.so.preload /etc/passwd",
}


class Launchpad(Struct, frozen=True):
    path: str
    is_directory: bool
    code: str
    role: str
    """Completes "which ..."."""


class Launchpads:
    def __init__(self, scene: Scene) -> None:
        self._at: dict[str, Launchpad] = {}
        self._beneath: dict[str, list[Launchpad]] = defaultdict(list)
        for place in _places(scene):
            if self._at.setdefault(place.path, place) is place:
                for directory in _ancestors(place.path):
                    self._beneath[directory].append(place)

    def touching(self, tree: str) -> list[Launchpad]:
        """Those that lie in the tree, or hold it."""
        holding = [self._at[one] for one in (tree, *_ancestors(tree)) if one in self._at]
        # The shell never looks in a subdirectory of one on PATH.
        holding = [one for one in holding if one.path == tree or _runs_from(one, tree)]
        # A home or a toolchain that was put in /tmp is scratch itself.
        return holding + ([] if tree in SHARED_DIRECTORIES else self._beneath.get(tree, []))


def _runs_from(place: Launchpad, path: str) -> bool:
    return place.code != "writable-path" or os.path.dirname(path) == place.path


def _places(scene: Scene) -> Iterator[Launchpad]:
    for directory in filter(os.path.isabs, scene.environ.get("PATH", "").split(":")):
        # A project's own venv is its content, and the judge trusts no program there.
        if not (scene.workspace and within(directory, scene.workspace)):
            yield Launchpad(os.path.realpath(directory), True, "writable-path", "is on PATH")
    for role, names in _STARTUP.items():
        for name in names.split():
            path = os.path.realpath(absolute(name, scene.workspace or scene.cwd, scene.home))
            yield Launchpad(path, name.endswith("/"), "writable-startup-file", role)


def _ancestors(path: str) -> list[str]:
    return [str(parent) for parent in PurePosixPath(path).parents]
