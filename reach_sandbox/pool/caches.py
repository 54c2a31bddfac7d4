"""Tool caches: a directory for each workspace, so that no job can poison the user's own."""

import hashlib
import os
import shutil
import stat
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reach_sandbox.caller import Caller
from reach_sandbox.effects.model import Kind
from reach_sandbox.policy.model import Decision
from reach_sandbox.state import home_directory

_NAME_LENGTH = 32
_NOT_BY_XDG = {
    "npm_config_cache": "npm",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "GRADLE_USER_HOME": "gradle",
}
_CARGO_SETTINGS = ("config", "config.toml", "credentials.toml")


def cache_for(caller: Caller, decision: Decision) -> str | None:
    """The workspace's cache, made ready, if the job may start tools: code, or git's hooks."""
    if decision.grant.unconfined or not _starts_tools(decision):
        return None
    name = hashlib.sha256(os.fsencode(caller.key_space)).hexdigest()[:_NAME_LENGTH]
    cache = os.path.join(_root(caller.environ), name)
    try:
        if not os.path.lexists(cache):
            os.makedirs(os.path.dirname(cache), 0o700, exist_ok=True)
            Path(cache).mkdir(0o700, exist_ok=True)
        os.utime(cache, follow_symlinks=False)  # its last use, for `trim_caches`
    except OSError:
        return None  # a service account's home is often missing, and tools can do without
    # A job that could write here once must not hand a later one the target of a link.
    return cache if os.path.realpath(cache) == cache else None


def _starts_tools(decision: Decision) -> bool:
    if any(effect.kind is Kind.CODE for effect in decision.effects):
        return True
    parts = decision.analysis.parts
    return any(
        effect.kind is not Kind.READ and not effect.redirect
        for part in parts
        if part.program == "git"
        for effect in part.effects
    )


def _root(environ: Mapping[str, str]) -> str:
    base = environ.get("XDG_CACHE_HOME", "")
    if not os.path.isabs(base):
        base = f"{home_directory(environ)}/.cache"
    return os.path.join(os.path.realpath(base), "reach")


def cache_variables(caller: Caller, cache: str, online: bool) -> dict[str, str]:
    """What leads each tool to the cache."""
    variables = {name: f"{cache}/{folder}" for name, folder in _NOT_BY_XDG.items()}
    variables["XDG_CACHE_HOME"] = cache
    # These two build from what they have downloaded. Until a job can download for itself, it
    # reads the user's copies, since an empty store would fail a build that works outside.
    if online or os.path.isdir(f"{cache}/go-modules"):
        variables["GOMODCACHE"] = f"{cache}/go-modules"
    if online or any(os.path.isdir(f"{cache}/cargo/{store}") for store in ("registry", "git")):
        variables["CARGO_HOME"] = f"{cache}/cargo"
        users = caller.environ.get("CARGO_HOME") or f"{caller.home}/.cargo"
        _link_cargo_settings(users, variables["CARGO_HOME"])
    return variables


def _link_cargo_settings(users: str, own: str) -> None:
    for name in _CARGO_SETTINGS:
        if os.path.isfile(setting := f"{users}/{name}"):
            with suppress(OSError):
                Path(own).mkdir(exist_ok=True)
                # Jobs write here, and may have put a link to anywhere in its place.
                folder = os.open(own, os.O_DIRECTORY | os.O_NOFOLLOW)
                try:
                    os.symlink(setting, name, dir_fd=folder)
                finally:
                    os.close(folder)


class Trimmed(NamedTuple):
    removed: int
    size_before: int
    size_after: int


def trim_caches(environ: Mapping[str, str], older_than: float, max_size: int) -> Trimmed:
    """Remove whole caches, least recently used first, until the rest are young and small enough."""
    root = Path(_root(environ))
    found = [] if root.is_symlink() else root.glob("[0-9a-f]" * _NAME_LENGTH)
    caches = sorted((one.lstat().st_mtime, one) for one in found if not one.is_symlink())
    sizes = {cache: _open_up_and_measure(cache) for _, cache in caches}
    before = after = sum(sizes.values())
    removed, cutoff = 0, time.time() - older_than
    for last_used, cache in caches:
        if last_used >= cutoff and after <= max_size:
            break
        shutil.rmtree(cache, ignore_errors=True)
        removed += not cache.exists()
        after -= sizes[cache] - _open_up_and_measure(cache)
    return Trimmed(removed, before, after)


def _open_up_and_measure(cache: Path) -> int:
    """Go leaves its directories read-only, which would stop their removal."""
    size = 0
    with suppress(OSError):
        for _, folders, files, parent in os.fwalk(cache):
            for name in (*folders, *files):
                with suppress(OSError, ValueError, NotImplementedError):
                    status = os.lstat(name, dir_fd=parent)
                    size += status.st_blocks * 512
                    if stat.S_ISDIR(status.st_mode) and ~status.st_mode & stat.S_IRWXU:
                        os.chmod(name, stat.S_IRWXU, dir_fd=parent, follow_symlinks=False)
    return size
