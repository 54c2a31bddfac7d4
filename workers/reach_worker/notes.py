"""What a cell writes down, so that after a crash we know what it had begun and finished.

With that, the coordinator can start a job before the ledger has the result of the last. A note is
never synced. It holds within one boot, where the page cache outlives any process.
"""

import errno
import os
from contextlib import suppress
from pathlib import Path

from msgspec import msgpack, structs

from reach_worker.messages import Outcome, Output

Attempt = tuple[int, int]
"""A job's id and the number of the try."""

_LENGTH = 4
_END = bytes(_LENGTH)
_BARE_OUTCOME = 512


def note_path(folder: str, cell: int) -> str:
    return f"{folder}/{cell}.note"


class Note:
    def __init__(self, path: str) -> None:
        self._path = path
        self._fd: int | None = None
        self._offset = 0

    def begin(self, attempt: Attempt, afresh: bool) -> None:
        """Must succeed before the job starts. `afresh` drops what the ledger has by now."""
        if afresh:
            self._offset = 0
        self._append(attempt, None, room=_BARE_OUTCOME)

    def finish(self, outcome: Outcome) -> None:
        """On a full disk, the room that `begin` took still holds how the job ended."""
        attempt = (outcome.job, outcome.attempt)
        try:
            self._append(attempt, outcome)
        except OSError:
            stdout, stderr = Output(size=outcome.stdout.size), Output(size=outcome.stderr.size)
            with suppress(OSError):  # then a crash makes the job `unknown`, which is still true
                self._append(
                    attempt, structs.replace(outcome, stdout=stdout, stderr=stderr, started=[])
                )

    def _append(self, attempt: Attempt, outcome: Outcome | None, room: int = 0) -> None:
        if self._fd is None:
            self._fd = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
        entry = msgpack.encode((attempt, outcome))
        # The length goes last, so an entry that is cut short does not count.
        data = _END + entry + _END + bytes(room)
        if os.pwrite(self._fd, data, self._offset) < len(data):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), self._path)
        os.pwrite(self._fd, len(entry).to_bytes(_LENGTH), self._offset)
        self._offset += _LENGTH + len(entry)


def read_note(path: str) -> dict[Attempt, Outcome | None] | None:
    """The attempts that a dead cell began, each with its outcome if it got that far.

    None if it is damaged, as after a power cut: then any job may have begun.
    """
    begun: dict[Attempt, Outcome | None] = {}
    with suppress(FileNotFoundError):
        rest = memoryview(Path(path).read_bytes())
        while size := int.from_bytes(rest[:_LENGTH]):
            entry, rest = rest[_LENGTH : _LENGTH + size], rest[_LENGTH + size :]
            try:
                attempt, outcome = msgpack.decode(entry, type=tuple[Attempt, Outcome | None])
            except ValueError:
                return None
            begun[attempt] = outcome
    return begun
