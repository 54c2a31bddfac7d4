"""The kernel calls that Python's standard library lacks, under the kernel's own names."""

import ctypes
import os
import struct

from reach_worker.syscalls import MACHINE, NUMBERS

CLONE_FS = 0x200
CLONE_NEWNS = 0x20000
CLONE_NEWCGROUP = 0x2000000
CLONE_NEWUTS = 0x4000000
CLONE_NEWIPC = 0x8000000
CLONE_NEWUSER = 0x10000000
CLONE_NEWPID = 0x20000000
CLONE_NEWNET = 0x40000000

MS_RDONLY, MS_NOSUID, MS_NODEV, MS_NOEXEC = 1, 2, 4, 8
MS_REC, MS_PRIVATE, MS_SLAVE = 0x4000, 0x40000, 0x80000
MOUNT_ATTR_RDONLY, MOUNT_ATTR_NOSUID, MOUNT_ATTR_NODEV = 1, 2, 4

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38

CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH, CAP_FOWNER = 0, 1, 2, 3
CAP_WAKE_ALARM = 35

_AT_FDCWD, _AT_EMPTY_PATH, _AT_RECURSIVE = -100, 0x1000, 0x8000
_AT_SYMLINK_NOFOLLOW = 0x100
_PR_CAPBSET_DROP = 24
_OPEN_TREE_CLONE = 1
_MOVE_MOUNT_F_EMPTY_PATH = 4
_CAPABILITY_VERSION_3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)

Argument = int | bytes | None


def _call(function: str, label: str, *arguments: Argument) -> int:
    # ctypes would pass an int as 32 bits, and leave the top of the register to chance.
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{label}: {os.strerror(code)}")
    return result


def syscall(name: str, *arguments: Argument) -> int:
    return _call("syscall", name, NUMBERS[MACHINE][name], *arguments)


def prctl(option: int, first: int, second: Argument = 0) -> None:
    _call("prctl", "prctl", option, first, second, 0, 0)


def pidfd_open(pid: int) -> int:
    """A Python that was built against old headers, as conda's is, has none of its own."""
    return syscall("pidfd_open", pid, 0)


def unshare(flags: int) -> None:
    syscall("unshare", flags)


def mount(kind: str | None, target: str, flags: int, options: str = "") -> None:
    name = kind.encode() if kind else None
    syscall("mount", name, os.fsencode(target), name, flags, options.encode())


def open_tree(path: str) -> int:
    """A detached copy of the mounts at `path`, to attach with `move_mount`."""
    flags = _OPEN_TREE_CLONE | _AT_RECURSIVE | _AT_SYMLINK_NOFOLLOW | os.O_CLOEXEC
    return syscall("open_tree", _AT_FDCWD, os.fsencode(path), flags)


def move_mount(tree: int, target: str) -> None:
    syscall("move_mount", tree, b"", _AT_FDCWD, os.fsencode(target), _MOVE_MOUNT_F_EMPTY_PATH)


def mount_setattr(tree: int, attributes: int) -> None:
    change = struct.pack("4Q", attributes, 0, 0, 0)
    syscall("mount_setattr", tree, b"", _AT_EMPTY_PATH | _AT_RECURSIVE, change, len(change))


def keep_capabilities(capabilities: tuple[int, ...], badge: int | None) -> None:
    """Drop all others from this thread. With no_new_privs, no execve brings them back.

    The `badge` stays permitted, but is not in effect and does not survive an execve.
    """
    if badge is not None:
        prctl(_PR_CAPBSET_DROP, badge)
    header = struct.pack("Ii", _CAPABILITY_VERSION_3, 0)
    held = ctypes.create_string_buffer(24)
    _libc.capget(header, held)
    _, low, _, _, high, _ = struct.unpack("6I", held)
    kept = sum(1 << capability for capability in capabilities) & low
    shown = 0 if badge is None else (1 << (badge - 32)) & high
    syscall("capset", header, struct.pack("6I", kept, kept, 0, 0, shown, 0))
