"""The lock on a run's key: one byte of a shared file, so that runs leave no files behind."""

import fcntl
import hashlib
import os
import struct
from contextlib import closing

from reach_sandbox.state import State

_FLOCK = struct.Struct("hhqqi4x")


class RunLock:
    """It belongs to the open file, so a worker that was given `fd` holds it too."""

    def __init__(self, state: State, workspace: str, key: str) -> None:
        digest = hashlib.sha256(os.fsencode(f"{workspace}\0{key}")).digest()
        self._byte = int.from_bytes(digest[:8]) >> 2
        self.fd = os.open(f"{state.locks}/runs", os.O_RDWR | os.O_CREAT, 0o600)

    def take(self) -> bool:
        try:
            self._control(fcntl.F_OFD_SETLK, fcntl.F_WRLCK)
        except BlockingIOError, PermissionError:
            return False
        return True

    def is_held_elsewhere(self) -> bool:
        return self._control(fcntl.F_OFD_GETLK, fcntl.F_WRLCK) != fcntl.F_UNLCK

    def close(self) -> None:
        self._control(fcntl.F_OFD_SETLK, fcntl.F_UNLCK)
        os.close(self.fd)

    def _control(self, command: int, kind: int) -> int:
        answer = fcntl.fcntl(self.fd, command, _FLOCK.pack(kind, os.SEEK_SET, self._byte, 1, 0))
        return int(_FLOCK.unpack(answer)[0])


def is_live(state: State, workspace: str, key: str) -> bool:
    with closing(RunLock(state, workspace, key)) as lock:
        return lock.is_held_elsewhere()
