"""The namespaces that seal a cell off from the host."""

import fcntl
import os
import socket
import struct
from pathlib import Path

from reach_worker import kernel

_SIOCSIFFLAGS, _SIOCSIFADDR, _SIOCSIFNETMASK = 0x8914, 0x8916, 0x891C
_IFF_UP = 1


def become_init() -> None:
    """Go on as PID 1 of new PID and mount namespaces. The calling process only waits for it."""
    user, group = os.geteuid(), os.getegid()
    if user != 0:
        # Root does without: inside one, other users' files would be nobody's, and out of reach.
        kernel.unshare(kernel.CLONE_NEWUSER)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    kernel.unshare(kernel.CLONE_NEWPID)
    if init := os.fork():
        _, status = os.waitpid(init, 0)
        os._exit(1 if status else 0)
    kernel.unshare(kernel.CLONE_NEWNS)
    kernel.mount(None, "/", kernel.MS_REC | kernel.MS_SLAVE)
    kernel.mount("proc", "/proc", kernel.MS_NOSUID | kernel.MS_NODEV | kernel.MS_NOEXEC)


def add_address(index: int, address: str) -> None:
    """Make this thread's loopback answer for another host."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        for request, value in ((_SIOCSIFADDR, address), (_SIOCSIFNETMASK, "255.255.255.255")):
            fields = (b"lo:%d" % index, socket.AF_INET, socket.inet_aton(value))
            fcntl.ioctl(control, request, struct.pack("16sH2x4s16x", *fields))


def isolate_thread(network: bool) -> list[str]:
    """Give this thread IPC, and unless `network` a loopback, of its own.

    Returns the files whose content changes once a job has left something in them.
    """
    kernel.unshare(kernel.CLONE_NEWIPC)
    traces = [str(path) for path in Path("/proc/sysvipc").glob("*")]
    if network:
        return traces
    kernel.unshare(kernel.CLONE_NEWNET)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    return [*traces, "/proc/thread-self/net/dev"]
