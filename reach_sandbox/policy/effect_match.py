"""Matching a pattern such as `{delete: build/**}` against one effect."""

import os
import re
import stat
from fnmatch import fnmatchcase
from functools import cached_property

from reach_sandbox.effects.model import Effect, Kind
from reach_sandbox.policy.command_match import Match
from reach_sandbox.policy.paths import PATH_KINDS, glob_regex, real_path, split_glob
from reach_sandbox.policy.rules import EffectPattern, Keyword
from reach_sandbox.policy.territory import Territory, Zone
from reach_sandbox.policy.workspace import SYSTEM_DIRECTORIES
from reach_worker.paths import within

_ENV_FILE = re.compile(r"\.env(?:\.(?!(?:.*\.)?(?:example|sample|template|dist|defaults)$).*)?")
# By name too, so that the verdict does not depend on which disks this machine has.
_DISK = re.compile(r"/dev/(?:(?:s|h|v|xv)d[a-z]|(?:nvme|mmcblk|md|dm-|loop|nbd)\d|mapper/|disk/)")


def is_env_file(path: str) -> bool:
    name = path[path.rfind("/") + 1 :]
    return name.startswith(".env") and bool(_ENV_FILE.fullmatch(name)) and not os.path.isdir(path)


def host_name(host: str) -> str:
    return host.lower().rstrip(".").strip("[]")


def host_of(address: str) -> str:
    """`example.com:443` without its port."""
    return host_name(re.sub(r"^(\[.*\]|[^:]*):\d+$", r"\1", address))


def is_block_device(path: str) -> bool:
    if not path.startswith("/dev/"):
        return False
    try:
        return bool(_DISK.match(path)) or stat.S_ISBLK(os.stat(path).st_mode)
    except OSError:
        return False


class EffectMatcher:
    """Strict where a match permits, and generous where it forbids."""

    def __init__(self, pattern: EffectPattern, territory: Territory) -> None:
        self.kind = pattern.kind
        self._recursive, self._new = pattern.recursive, pattern.new
        self._any = pattern.target == Keyword.ANY
        self._target = _target(pattern, territory)
        is_path = pattern.kind in PATH_KINDS and pattern.target not in tuple(Keyword)
        self._may_permit = not is_path or territory.is_anchored(pattern.target)

    def includes(self, effect: Effect, zone: Zone) -> bool:
        """Whether all that the effect reaches is in the pattern."""
        if effect.kind is not self.kind or (self._recursive and not effect.recursive):
            return False
        if effect.target is None:
            return self._any and not self._new
        if self._new and os.path.lexists(effect.target):
            return False
        return self._any or (
            self._may_permit and self._target.includes(effect.target, effect, zone)
        )

    def overlaps(self, effect: Effect) -> Match:
        """Whether any of it is."""
        if effect.kind is not self.kind or (self._recursive and not effect.recursive):
            return Match.NO
        if effect.target is None:
            return Match.YES if self._any and not self._new else Match.MAYBE
        if self._new and not effect.recursive and os.path.lexists(effect.target):
            return Match.NO
        return Match.YES if self._any else self._target.overlaps(effect.target, effect)

    def may_lie_in(self, directory: str) -> bool:
        """Whether anything at or beneath `directory` could be in the pattern."""
        if isinstance(self._target, _Files):
            return self._target.may_lie_in(directory)
        anywhere_in = Effect(self.kind, directory, recursive=True, partial=True)
        return self.overlaps(anywhere_in) is not Match.NO


class _Names:
    """Hosts, or the words that describe a `system` or `code` effect."""

    def __init__(self, glob: str) -> None:
        self._glob = glob.lower()

    def includes(self, name: str, effect: Effect, zone: Zone) -> bool:
        return self.overlaps(name, effect) is Match.YES

    def overlaps(self, name: str, effect: Effect) -> Match:
        return Match.YES if fnmatchcase(host_name(name), self._glob) else Match.NO


class _Files:
    """Files of one sort, wherever a command names one."""

    def __init__(self, keyword: str) -> None:
        self._is_one = is_env_file if keyword == Keyword.ENV_FILES else is_block_device

    def includes(self, path: str, effect: Effect, zone: Zone) -> bool:
        return self._is_one(path)

    def overlaps(self, path: str, effect: Effect) -> Match:
        return Match.YES if self._is_one(path) else Match.NO

    def may_lie_in(self, directory: str) -> bool:
        return self._is_one is is_env_file or directory == "/" or within(directory, "/dev")


class _Paths:
    def __init__(self, globs: list[tuple[str, str]], territory: Territory, exact: bool) -> None:
        """A path without wildcards stands for all beneath it too, unless `exact`."""
        globs = [(base, rest or ("" if exact else "/**")) for base, rest in globs]
        self._exact = exact
        self._names_git = any(".git" in base + rest for base, rest in globs)
        self._whole_trees = exact or all(rest.endswith("/**") for _, rest in globs)
        self._trusted = {(territory.trusted(base), rest) for base, rest in globs}
        self._globs = {*globs, *((real_path(base), rest) for base, rest in globs)}

    @cached_property
    def _strict(self) -> re.Pattern[str]:
        return _regex(self._trusted)

    @cached_property
    def _generous(self) -> re.Pattern[str]:
        return _regex(self._globs)

    def includes(self, path: str, effect: Effect, zone: Zone) -> bool:
        if effect.recursive and not self._whole_trees and os.path.isdir(path):
            return False
        if zone is Zone.GUARDED and not self._names_git:
            return False  # whoever allows `**` is not thinking of git's hooks
        return bool(self._strict.fullmatch(path))

    def overlaps(self, path: str, effect: Effect) -> Match:
        if self._generous.fullmatch(path):
            return Match.MAYBE if self._exact and effect.partial else Match.YES
        if not effect.recursive and not (effect.entry and os.path.isdir(path)):
            return Match.NO
        found = Match.NO
        for base, rest in self._globs:
            if within(base, path):
                erases = effect.kind is Kind.DELETE and effect.recursive and not effect.partial
                if erases and rest in ("", "/**") and os.path.lexists(base):
                    return Match.YES
                found = Match.MAYBE
            elif within(path, base) and (rest.count("/") > 1 or "**" in rest):
                found = Match.MAYBE
        return found


class _Workspace(_Paths):
    def includes(self, path: str, effect: Effect, zone: Zone) -> bool:
        return zone is Zone.INSIDE


def _target(pattern: EffectPattern, territory: Territory) -> _Names | _Files | _Paths:
    if pattern.kind not in PATH_KINDS or pattern.target == Keyword.ANY:
        return _Names(pattern.target)
    match pattern.target:
        case Keyword.ENV_FILES | Keyword.BLOCK_DEVICES:
            return _Files(pattern.target)
        case Keyword.WORKSPACE:
            return _Workspace([(territory.anchor, "/**")], territory, exact=False)
        case Keyword.SYSTEM_DIRECTORIES:
            globs = [(directory, "") for directory in SYSTEM_DIRECTORIES]
        case glob:
            globs = [split_glob(glob, territory.anchor, territory.home)]
    return _Paths(globs, territory, exact=pattern.recursive)


def _regex(globs: set[tuple[str, str]]) -> re.Pattern[str]:
    return re.compile("|".join(glob_regex(base, rest) for base, rest in globs), re.DOTALL)
