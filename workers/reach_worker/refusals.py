"""The system calls that a job is refused: whatever its namespaces and Landlock leave open."""

import errno
import fcntl
import os
import resource
import socket
import stat
import termios
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from reach_worker import kernel, landlock
from reach_worker.seccomp import Refusal, Test, assemble, differs, equals, has_any

_NEW_NAMESPACES = (
    kernel.CLONE_NEWNS
    | kernel.CLONE_NEWCGROUP
    | kernel.CLONE_NEWUTS
    | kernel.CLONE_NEWIPC
    | kernel.CLONE_NEWUSER
    | kernel.CLONE_NEWPID
    | kernel.CLONE_NEWNET
)
_SIGNAL_CALLS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
_NETLINK_SOCK_DIAG = 4
_SOCKET_TYPE_MASK = 0xF
_F_SETOWN_EX, _FIOSETOWN, _SIOCSPGRP = 15, 0x8901, 0x8902
_IOCTL_WRITES, _IOCTL_TYPE = 0x40000000, 0xFF00
_FILE_SYSTEM_IOCTLS = (0x6600, 0x5800, 0x9400)  # generic and ext4, XFS, btrfs
_IOPRIO_WHO_PROCESS = 1
_NEW_LIMIT = (differs(2, 0), differs(2, 0)._replace(high=True))
"""Either half of the pointer shows that prlimit64 sets a limit."""


class Situation(NamedTuple):
    sealed: bool
    code: bool
    network: bool
    unix_sockets: bool
    """Something else keeps it from the host's."""
    changes_files: bool
    limits_file_size: bool
    root: bool
    abi: int


def instructions(situation: Situation, launcher_thread: int) -> bytes:
    if situation.sealed:
        return _shared_instructions(situation)
    # The launcher is inside the job's Landlock domain, and a signal to it kills the whole cell.
    spared = _refuse(f"{_SIGNAL_CALLS} pidfd_open", equals(0, launcher_thread))
    owned = Refusal("fcntl", (equals(1, fcntl.F_SETOWN), equals(2, launcher_thread)))
    return assemble([*spared, owned]) + _shared_instructions(situation)


@cache
def _shared_instructions(situation: Situation) -> bytes:
    refusals = [*_kernel_surface(), *_sockets(situation)]
    if not situation.sealed:
        refusals += _other_processes(situation)
        if situation.abi < landlock.ABI_TRUNCATE:
            refusals += _truncating()
        if not situation.changes_files:
            refusals += _metadata()
    if not (situation.sealed and situation.code):
        refusals += _refuse("shmget shmat shmctl msgget msgsnd msgrcv msgctl")
        refusals += _refuse("semget semop semtimedop semctl")
    if situation.code:
        refusals += _refuse("execve execveat connect", error=None)
    if situation.root:
        refusals += _setuid_modes()
    if situation.limits_file_size:
        refusals += _raising_the_file_size()
    return assemble(refusals)


def _refuse(calls: str, *tests: Test, error: int | None = errno.EPERM) -> list[Refusal]:
    return [Refusal(call, tests, error) for call in calls.split()]


def _kernel_surface() -> Iterator[Refusal]:
    yield from _refuse("ptrace process_vm_readv process_vm_writev process_madvise pidfd_getfd")
    yield from _refuse("mount umount2 pivot_root chroot open_tree move_mount mount_setattr")
    yield from _refuse("fsopen fsconfig fsmount fspick setns open_by_handle_at")
    yield from _refuse("add_key request_key keyctl bpf perf_event_open userfaultfd")
    yield from _refuse("mq_open mq_unlink")
    for new_limit in _NEW_LIMIT:  # on the cell, it would pass to later jobs
        yield from _refuse("prlimit64", differs(0, 0), new_limit)
    yield from _refuse("clone unshare", has_any(0, _NEW_NAMESPACES))
    # A filter cannot read these calls' arguments. ENOSYS makes programs use the older ones.
    yield from _refuse("clone3 openat2", error=errno.ENOSYS)
    yield from _refuse("io_uring_setup io_uring_enter io_uring_register", error=errno.ENOSYS)
    for typing_on_a_terminal in (termios.TIOCSTI, termios.TIOCLINUX):
        yield from _refuse("ioctl", equals(1, typing_on_a_terminal))


def _sockets(situation: Situation) -> Iterator[Refusal]:
    families = [socket.AF_NETLINK]
    if situation.network or (situation.sealed and situation.code):
        families += [socket.AF_INET, socket.AF_INET6]
    if situation.unix_sockets:
        families.append(socket.AF_UNIX)
    else:
        # Even a connected datagram socket can send to any path. AF_UNIX reads RAW as DGRAM.
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
            yield from _refuse("socketpair", equals(1, kind, _SOCKET_TYPE_MASK))
    yield from _refuse("socketpair", differs(0, socket.AF_UNIX))
    yield from _refuse("socket", *(differs(0, family) for family in families), error=errno.EACCES)
    queries = (differs(2, socket.NETLINK_ROUTE), differs(2, _NETLINK_SOCK_DIAG))
    yield from _refuse("socket", equals(0, socket.AF_NETLINK), *queries, error=errno.EACCES)


def _other_processes(situation: Situation) -> Iterator[Refusal]:
    """Without a PID namespace, the host's processes are within reach."""
    not_itself = differs(0, 0)
    yield from _refuse("sched_setaffinity sched_setattr sched_setparam", not_itself)
    yield from _refuse("sched_setscheduler", not_itself)
    yield from _refuse("setpriority", differs(0, os.PRIO_PROCESS))
    yield from _refuse("ioprio_set", differs(0, _IOPRIO_WHO_PROCESS))
    yield from _refuse("setpriority ioprio_set", differs(1, 0))
    yield from _refuse("pidfd_send_signal", error=errno.ENOSYS)
    yield from _refuse("fcntl", equals(1, _F_SETOWN_EX))
    for set_owner in (_FIOSETOWN, _SIOCSPGRP):
        yield from _refuse("ioctl", equals(1, set_owner))
    if situation.abi < landlock.ABI_SCOPES:
        # For code the cell checks each target. Others keep kill(0, ...), to their own process
        # group, which `timeout` makes do with.
        yield from _refuse(_SIGNAL_CALLS, not_itself, error=None if situation.code else errno.EPERM)
        yield from _refuse("fcntl", equals(1, fcntl.F_SETOWN))


def _truncating() -> Iterator[Refusal]:
    yield from _refuse("truncate")
    for call, flags in (("open", 1), ("openat", 2)):
        for not_for_writing in (os.O_RDONLY, os.O_ACCMODE):
            how = equals(flags, os.O_TRUNC | not_for_writing, os.O_TRUNC | os.O_ACCMODE)
            yield from _refuse(call, how)


def _metadata() -> Iterator[Refusal]:
    """Landlock covers none of these, and there is no read-only mount to do it."""
    yield from _refuse("chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat")
    yield from _refuse("utime utimes futimesat utimensat")
    yield from _refuse("setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr")
    for kind in _FILE_SYSTEM_IOCTLS:
        yield from _refuse("ioctl", equals(1, _IOCTL_WRITES | kind, _IOCTL_WRITES | _IOCTL_TYPE))


def _setuid_modes() -> Iterator[Refusal]:
    """A setuid file of root's would hand root to whoever runs it later."""
    setuid = stat.S_ISUID | stat.S_ISGID
    yield from _refuse("chmod fchmod creat mknod", has_any(1, setuid))
    yield from _refuse("fchmodat fchmodat2 mknodat", has_any(2, setuid))
    creating = os.O_CREAT | (os.O_TMPFILE & ~os.O_DIRECTORY)
    yield from _refuse("open", has_any(1, creating), has_any(2, setuid))
    yield from _refuse("openat", has_any(2, creating), has_any(3, setuid))


def _raising_the_file_size() -> Iterator[Refusal]:
    """The limit is a soft one, since a hard one would bind the cell for good."""
    yield from _refuse("setrlimit", equals(0, resource.RLIMIT_FSIZE))
    for new_limit in _NEW_LIMIT:
        yield from _refuse("prlimit64", equals(1, resource.RLIMIT_FSIZE), new_limit)
