"""posix_spawn through ctypes.

`os.posix_spawn` keeps the GIL until the program has started, and the thread that must let it start
needs the GIL too.
"""

import ctypes
import os
from collections.abc import Sequence
from functools import cache

_SETPGROUP, _SETSIGDEF, _SETSIGMASK, _SETSID = 0x02, 0x04, 0x08, 0x80
_Opaque = ctypes.c_long * 64
"""Room for any C library's attributes, file actions or signal set."""

_libc = ctypes.CDLL(None)
_quick = ctypes.PyDLL(None)  # keeps the GIL, for calls that are over at once


def posix_spawn(
    executable: bytes,
    argv: Sequence[bytes],
    env: dict[bytes, bytes],
    streams: Sequence[int],
    group: int | None,
    terminal: bytes | None = None,
) -> int:
    """Into a process group, where 0 is a new one, or with None into a new session."""
    actions, pid = _Opaque(), ctypes.c_int()
    _quick.posix_spawn_file_actions_init(actions)
    try:
        if terminal:  # the first that a session's leader opens becomes its own
            _quick.posix_spawn_file_actions_addopen(actions, 0, terminal, os.O_RDWR, 0)
        for number, fd in enumerate(streams):
            _quick.posix_spawn_file_actions_adddup2(actions, fd, number)
        attributes = _attributes(group) if group else _usual_attributes(group)
        variables = _strings([b"%s=%s" % pair for pair in env.items()])
        arguments = (executable, actions, attributes, _strings(argv), variables)
        if code := _libc.posix_spawn(ctypes.byref(pid), *arguments):
            raise OSError(code, os.strerror(code), executable)
    finally:
        _quick.posix_spawn_file_actions_destroy(actions)
    return pid.value


def _strings(values: Sequence[bytes]) -> object:
    return (ctypes.c_char_p * (len(values) + 1))(*values)


def _attributes(group: int | None) -> object:
    attributes, signals = _Opaque(), _Opaque()
    _quick.posix_spawnattr_init(attributes)
    _quick.posix_spawnattr_setsigmask(attributes, signals)
    # Python and the cell ignore some signals, and a program would inherit that.
    _quick.sigfillset(signals)
    _quick.posix_spawnattr_setsigdefault(attributes, signals)
    _quick.posix_spawnattr_setpgroup(attributes, group or 0)
    place = _SETSID if group is None else _SETPGROUP
    _quick.posix_spawnattr_setflags(attributes, _SETSIGDEF | _SETSIGMASK | place)
    return attributes


_usual_attributes = cache(_attributes)
