"""Landlock: which files a thread and all that it starts may open."""

import os
import stat
import struct
from collections.abc import Iterable
from contextlib import closing
from functools import cache

from reach_worker.kernel import syscall

EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1 << 0, 1 << 1, 1 << 2, 1 << 3
MAKE_CHAR, MAKE_BLOCK = 1 << 6, 1 << 11
REFER, TRUNCATE, IOCTL_DEV, RESOLVE_UNIX = 1 << 13, 1 << 14, 1 << 15, 1 << 16

READ = EXECUTE | READ_FILE | READ_DIR
WRITE = (IOCTL_DEV - 1) & ~(MAKE_CHAR | MAKE_BLOCK)
DEVICE = READ_FILE | READ_DIR | WRITE_FILE | TRUNCATE | IOCTL_DEV

# The ABI that first covers each of these. Before it, seccomp must.
ABI_TRUNCATE, ABI_SCOPES, ABI_UNIX_SOCKETS = 3, 6, 9

ABI_CAP = "REACH_LANDLOCK_ABI"
"""This variable makes us act as on an older kernel, for tests."""

_RIGHTS_BY_ABI = {
    1: REFER - 1,
    2: REFER,
    ABI_TRUNCATE: TRUNCATE,
    5: IOCTL_DEV,
    ABI_UNIX_SOCKETS: RESOLVE_UNIX,
}
_RIGHTS_ON_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV | RESOLVE_UNIX
_SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11
_CREATE_RULESET_VERSION = 1
_RULE_PATH_BENEATH = 1


@cache
def abi() -> int:
    """The kernel's Landlock version, or 0 if it has none."""
    try:
        version = syscall("landlock_create_ruleset", None, 0, _CREATE_RULESET_VERSION)
        cap = os.environ.get(ABI_CAP, "")
        return min(version, int(cap)) if cap.isdecimal() else version
    except OSError:
        return 0


class Rules:
    """Rights beneath paths, held open so that they can be applied again and again."""

    def __init__(self, rules: Iterable[tuple[str, int]]) -> None:
        self._fds: list[int] = []
        self._packed: list[bytes] = []
        try:
            for path, rights in rules:
                self._add(path, rights & _handled())
        except BaseException:
            self.close()
            raise

    def _add(self, path: str, rights: int) -> None:
        try:
            # A link is never followed: one that has appeared since the decision grants nothing.
            self._fds.append(fd := os.open(path, os.O_PATH | os.O_NOFOLLOW))
        except FileNotFoundError, NotADirectoryError, PermissionError:
            return  # the job meets the same error
        if not stat.S_ISDIR(os.fstat(fd).st_mode):
            rights &= _RIGHTS_ON_FILES
        if rights:
            self._packed.append(struct.pack("=Qi", rights, fd))

    def add_to(self, ruleset: int) -> None:
        for rule in self._packed:
            syscall("landlock_add_rule", ruleset, _RULE_PATH_BENEATH, rule, 0)

    def close(self) -> None:
        while self._fds:
            os.close(self._fds.pop())


@cache
def _handled() -> int:
    return sum(rights for since, rights in _RIGHTS_BY_ABI.items() if since <= abi())


def restrict_self(rules: Iterable[tuple[str, int]], held: Rules | None = None) -> None:
    """Leave this thread only the given rights beneath the given paths, and those `held`."""
    if not abi():
        raise OSError("this kernel has no Landlock (it takes Linux 5.13, with landlock in lsm=)")
    scopes = _SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS if abi() >= ABI_SCOPES else 0
    attributes = struct.pack("3Q", _handled(), 0, scopes)
    ruleset = syscall("landlock_create_ruleset", attributes, len(attributes), 0)
    try:
        if held:
            held.add_to(ruleset)
        for rule in rules:  # one at a time: there may be more than we have descriptors
            with closing(Rules([rule])) as opened:
                opened.add_to(ruleset)
        syscall("landlock_restrict_self", ruleset, 0)
    finally:
        os.close(ruleset)
