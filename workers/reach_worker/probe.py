"""Finds out what this host gives us."""

import os
import sys
import warnings
from functools import cache

from reach_worker.syscalls import AUDIT_ARCH, MACHINE


def unsupported() -> str:
    """Why no job can run here, if none can."""
    if sys.platform != "linux":
        return f"commands run only on Linux, and this is {sys.platform}"
    if MACHINE not in AUDIT_ARCH:
        return f"commands run only on {' and '.join(AUDIT_ARCH)}, and this is {MACHINE}"
    return "" if sys.maxsize > 1 << 32 else "commands run only under a 64-bit Python"


@cache
def has_namespaces() -> bool:
    """By making some."""
    if unsupported():
        return True  # nothing runs here, so `check` answers for a host where it would
    from reach_worker import namespaces

    try:
        # Not libc's fork: its child waits for ever if another thread was asking for the GIL.
        with warnings.catch_warnings(action="ignore"):  # the child takes no lock of other threads
            child = os.fork()
    except OSError:
        return False
    if child == 0:
        code = 1
        try:
            namespaces.become_init()
            code = 0
        finally:
            os._exit(code)
    try:
        return os.waitpid(child, 0)[1] == 0
    except ChildProcessError:  # our caller ignores SIGCHLD; a real cell will tell
        return True
