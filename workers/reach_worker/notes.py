"""What a cell leaves behind, so that after a crash we know what it had begun and finished.

A note is never synced. It holds within one boot, where the page cache outlives any process.
"""

import os
import struct
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, msgpack

from reach_worker.messages import Outcome

Attempt = tuple[int, int]
"""A job's id and the number of the try."""

_BEGAN = struct.Struct("<QQ")


def note_path(folder: str, cell: int) -> str:
    return f"{folder}/{cell}.note"


class Note:
    def __init__(self, path: str) -> None:
        self._path = path
        self._fd: int | None = None

    def begin(self, attempt: Attempt) -> None:
        """Must succeed before the job starts. The previous job's result is recorded by then."""
        if self._fd is None:
            self._fd = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
        os.pwrite(self._fd, _BEGAN.pack(*attempt), 0)

    def bequeath(self, outcome: Outcome) -> None:
        """Leave an outcome that the coordinator may not have lived to record."""
        if self._fd is not None:
            with suppress(OSError):  # then the job is `unknown`, which is still true
                os.pwrite(self._fd, msgpack.encode(outcome), _BEGAN.size)


def read_note(path: str) -> dict[Attempt, Outcome | None]:
    """The attempt that a dead cell began last, if any, with its outcome if that is known."""
    try:
        data = Path(path).read_bytes()
    except FileNotFoundError:
        return {}
    if len(data) < _BEGAN.size:
        return {}
    began: Attempt = _BEGAN.unpack_from(data)
    with suppress(DecodeError):
        outcome = msgpack.decode(data[_BEGAN.size :], type=Outcome)
        if (outcome.job, outcome.attempt) == began:
            return {began: outcome}
    return {began: None}
