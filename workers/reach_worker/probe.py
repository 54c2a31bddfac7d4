"""Finds out whether this host gives us namespaces, by making some."""

import ctypes
import os
from functools import cache

from reach_worker import namespaces

_libc = ctypes.PyDLL(None)  # a bare fork: the caller's handlers are not for a child like ours


@cache
def has_namespaces() -> bool:
    child = _libc.fork()
    if child == 0:
        code = 1
        try:
            namespaces.become_init(_libc.fork)
            code = 0
        finally:
            os._exit(code)
    try:
        return bool(child > 0 and os.waitpid(child, 0)[1] == 0)
    except ChildProcessError:  # our caller ignores SIGCHLD; a real cell will tell
        return True
