"""What a job inherits from the process that starts it. The service serves only its like."""

import errno
import os
import re
import resource
from pathlib import Path

import psutil

from reach_worker.landlock import ABI_CAP

_FIELD = re.compile(
    rb"^(Umask|Gid|Groups|CapEff|NoNewPrivs|Seccomp|Seccomp_filters|Cpus_allowed):(.*)",
    re.MULTILINE,
)
_NAMESPACES = ("mnt", "net", "pid", "user", "uts", "ipc")
_LIMITS = ("AS", "CORE", "CPU", "DATA", "FSIZE", "MEMLOCK", "NOFILE", "NPROC", "STACK")


class Process:
    def __init__(self, pid: int) -> None:
        self.pid, folder = pid, f"/proc/{pid}"
        status = dict(_FIELD.findall(Path(folder, "status").read_bytes()))
        root = os.stat(f"{folder}/root")
        self.umask = int(status.pop(b"Umask"), 8)
        environ = Path(folder, "environ").read_bytes().split(b"\0")
        self._traits: dict[str, object] = {
            "groups": (status.pop(b"Gid"), status.pop(b"Groups")),
            "set of CPUs": status.pop(b"Cpus_allowed"),
            "privileges": status,
            "namespaces": [os.readlink(f"{folder}/ns/{name}") for name in _NAMESPACES],
            "root directory": (root.st_dev, root.st_ino),
            "nice value": os.getpriority(os.PRIO_PROCESS, pid),
            "scheduling class": os.sched_getscheduler(pid),
            "I/O class": _io_class(pid),
            "architecture": Path(folder, "personality").read_bytes(),
            **{f"limit {name}": _soft_limit(pid, name) for name in _LIMITS},
            ABI_CAP: [entry for entry in environ if entry.startswith(ABI_CAP.encode())],
        }

    def difference(self, other: Process) -> str | None:
        return next(
            (name for name, own in self._traits.items() if other._traits[name] != own), None
        )


def _io_class(pid: int) -> object:
    try:
        return psutil.Process(pid).ionice()
    except psutil.Error as error:
        raise ProcessLookupError(errno.ESRCH, str(error)) from None


def _soft_limit(pid: int, name: str) -> int:
    return resource.prlimit(pid, getattr(resource, f"RLIMIT_{name}"))[0]
