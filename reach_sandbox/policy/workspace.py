"""The workspace, and the git repository around it."""

import os
from pathlib import Path

from msgspec import Struct

from reach_sandbox.errors import ReachError
from reach_sandbox.policy.paths import Trees, absolute
from reach_worker.paths import within

_SYSTEM_TREES = (
    *("/bin", "/boot", "/etc", "/lib", "/lib32", "/lib64", "/libx32", "/proc", "/sbin", "/sys"),
    *("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"),
)
"""Nothing beneath these is somebody's project, as /opt/app or /usr/src/app may be."""

SYSTEM_DIRECTORIES = (
    *_SYSTEM_TREES,
    *("/dev", "/home", "/media", "/mnt", "/nix", "/opt", "/root", "/run", "/snap", "/srv"),
    *("/usr", "/usr/include", "/usr/local", "/usr/share", "/var", "/var/lib", "/var/log"),
)

SHARED_DIRECTORIES = ("/tmp", "/var/tmp", "/dev/shm")


class Repository(Struct, frozen=True):
    top: str
    git_directories: tuple[str, ...]
    """Two for a linked worktree: its own, and the one that it shares."""
    guarded: tuple[str, ...]
    """The files through which a write makes git run code later, outside any sandbox."""


def find_workspace(named: str | None, cwd: str, home: str) -> str | None:
    """The directory named, else `cwd`, unless that is too broad to be anybody's project."""
    if named is None:
        current = os.path.realpath(cwd)
        return None if is_too_broad(current, home) else current
    if not named or "\0" in named:
        raise ReachError(f"{named!r} names no workspace", "give a directory")
    path = os.path.realpath(absolute(named, cwd, home) if named[0] == "~" else Path(cwd, named))
    if not os.path.isdir(path):
        problem = "is not a directory" if os.path.exists(path) else "does not exist"
        raise ReachError(f"the workspace {path} {problem}", "create it, or name another")
    return path


def is_too_broad(directory: str, home: str) -> bool:
    """Whether it is the home directory, one above it, or the system's."""
    return (
        within(os.path.realpath(home), directory)
        or directory in SYSTEM_DIRECTORIES
        or directory in Trees(_SYSTEM_TREES)
    )


def find_repository(workspace: str, home: str) -> Repository:
    """The nearest one at or above the workspace; else the one that `git init` would make."""
    for top in map(str, (Path(workspace), *Path(workspace).parents)):
        if top != workspace and (is_too_broad(top, home) or top in SHARED_DIRECTORIES):
            break
        marker = os.path.join(top, ".git")
        if os.path.isfile(marker):
            directories = _linked_directories(marker)
            return Repository(top, directories, (marker, *_guarded(directories)))
        if os.path.isdir(marker) and not os.path.islink(marker):
            return Repository(top, (marker,), _guarded((marker,)))
    return Repository(workspace, (), _guarded((os.path.join(workspace, ".git"),)))


def _linked_directories(marker: str) -> tuple[str, ...]:
    """Where a `.git` file leads, if that place confirms it: the file itself is not trusted."""
    top = os.path.dirname(marker)
    own = Path(os.path.realpath(Path(top, first_line(marker).removeprefix("gitdir: "))))
    if own.parent.name == "worktrees":
        confirmed = os.path.realpath(own / first_line(str(own / "gitdir"))) == marker
        return (str(own), str(own.parent.parent)) if confirmed else ()
    is_submodule = any(own.is_relative_to(above / ".git/modules") for above in Path(top).parents)
    return (str(own),) if is_submodule else ()


def _guarded(git_directories: tuple[str, ...]) -> tuple[str, ...]:
    names = ("hooks", "config", "config.worktree", "commondir")
    return tuple(os.path.join(directory, name) for directory in git_directories for name in names)


def first_line(path: str) -> str:
    return read_small_file(path).partition("\n")[0].strip()


def read_small_file(path: str) -> str:
    """Its beginning; nothing if it is missing, unreadable, or a pipe that would block."""
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as stream:
            return os.fsdecode(stream.read(1 << 16).replace(b"\0", b""))
    except OSError:
        return ""
