"""Threads that move bytes between a job's pipes and the caller's own streams.

A job gets only pipes: with the caller's terminal, socket or file it could do more than read and
write. And since the caller's end may block for ever, it is not touched by the thread that
enforces the limits.
"""

import errno
import fcntl
import os
import select
import sys
import termios
import threading
from contextlib import suppress

from reach_worker.capture import Capture

CHUNK = 1 << 18
_END_OF_INPUT = b"\x04"


class Pump(threading.Thread):
    """Owns `source` and `sink`."""

    def __init__(self, source: int, sink: int) -> None:
        super().__init__(daemon=True)
        self._source, self._sink = source, sink
        self._job_ended = os.eventfd(0)
        self.error: OSError | None = None

    def run(self) -> None:
        try:
            self._pump()
        except BrokenPipeError:
            pass  # closing our end passes that on
        except OSError as error:
            self.error = error
        finally:
            os.close(self._source)
            os.close(self._sink)

    def wind_down(self) -> None:
        os.eventfd_write(self._job_ended, 1)

    def close(self) -> None:
        os.close(self._job_ended)

    def _wait(self, events: dict[int, int]) -> dict[int, int]:
        poller = select.poll()
        for fd, mask in events.items():
            poller.register(fd, mask)
        return dict(poller.poll())

    def _pump(self) -> None:
        raise NotImplementedError


class Relay(Pump):
    """From the job to the caller."""

    def __init__(self, pipe: int, sink: int, capture: Capture) -> None:
        super().__init__(pipe, sink)
        self._capture = capture
        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, CHUNK)

    def _pump(self) -> None:
        # With no event asked for, the sink reports only that its reader has left.
        events = {self._source: select.POLLIN, self._job_ended: select.POLLIN, self._sink: 0}
        while self._source in self._wait(events) and (chunk := self._read()):
            self._write(self._capture.add(chunk))
        self._write(self._capture.add(b""))

    def _read(self) -> bytes:
        try:
            return os.read(self._source, CHUNK)
        except OSError as error:
            if error.errno != errno.EIO:  # which is how a terminal ends
                raise
            return b""

    def _write(self, chunk: bytes) -> None:
        unsent = memoryview(chunk)
        while unsent:
            try:
                unsent = unsent[os.write(self._sink, unsent) :]
            except BlockingIOError:
                self._wait({self._sink: select.POLLOUT})


class Feed(Pump):
    """From the caller to the job."""

    def __init__(self, source: int, sink: int) -> None:
        os.set_blocking(sink, False)
        super().__init__(source, sink)
        self._unsent = memoryview(b"")

    def _pump(self) -> None:
        while self._ready(self._source, select.POLLIN):
            self._unsent = memoryview(os.read(self._source, CHUNK))
            if not self._unsent:
                return
            while self._unsent and self._ready(self._sink, select.POLLOUT):
                self._unsent = self._unsent[os.write(self._sink, self._unsent) :]

    def _ready(self, fd: int, event: int) -> bool:
        return self._job_ended not in self._wait({fd: event, self._job_ended: select.POLLIN})


class Keyboard(Feed):
    """Into the job's terminal."""

    def _pump(self) -> None:
        with suppress(OSError):  # either terminal may hang up first
            super()._pump()
            # After half a line, the first only sends that.
            os.write(self._sink, _END_OF_INPUT * 2)


class PipeFeed(Feed):
    """What the job leaves of a file stays for its next reader."""

    def __init__(self, source: int) -> None:
        self.job_end, pipe = os.pipe()
        super().__init__(source, pipe)
        self._file = os.dup(source)

    def close(self) -> None:
        in_pipe = fcntl.ioctl(self.job_end, termios.FIONREAD, bytes(4))
        unread = len(self._unsent) + int.from_bytes(in_pipe, sys.byteorder)
        with suppress(OSError):
            os.lseek(self._file, -unread, os.SEEK_CUR)
        os.close(self._file)
        os.close(self.job_end)
        super().close()
