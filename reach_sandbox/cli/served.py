"""One client's command line, run in a thread of the service as if in the client's process."""

import errno
import io
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any

from reach_sandbox.cli.ambient import CHUNK, Ambient, ambient, current, environment_of
from reach_sandbox.cli.app import run_words
from reach_sandbox.cli.client import EXIT, PRESENT, ROLL_CALL
from reach_sandbox.cli.printing import complain
from reach_sandbox.errors import ReachError
from reach_sandbox.service.backlog import Backlog
from reach_sandbox.service.likeness import Process

_LEFT = "the caller has left"


class Call(Ambient):
    def __init__(self, connection: socket.socket, client: Process, backlog: Backlog) -> None:
        """Raises EOFError if the client sends no command."""
        self._connection, self._client, self.backlog = connection, client, backlog
        self.environ, self.state = environment_of(client.pid), backlog.coordinator.state
        self.umask = client.umask
        (encoding, *self._words), self._fds = _receive(connection)
        self.stdin, self.stdout, self.stderr = self._fds[:3]
        self.streams = {
            name: io.TextIOWrapper(io.BufferedWriter(_Output(fd, self)), encoding, errors)
            for name, fd, errors in (
                ("stdout", self.stdout, "surrogateescape"),
                ("stderr", self.stderr, "backslashreplace"),
            )
        }
        self._handle: Callable[[int], object] | None = None
        self._left = False
        self._answered = threading.Semaphore(0)
        self._signalling, self._reading = threading.RLock(), threading.Lock()

    def run(self) -> None:
        current.set(self)
        watcher = threading.Thread(target=self._watch, daemon=True)
        watcher.start()
        try:
            self._dismiss(run_words(self._words))
        finally:
            with suppress(OSError):
                self._connection.shutdown(socket.SHUT_RDWR)
            self._left = True
            watcher.join()
            with self._reading:  # a thread of `map` may still wait for input
                for fd in self._fds:
                    os.close(fd)

    def end_with_the_service(self) -> None:
        context = copy_context()
        context.run(current.set, self)
        notice = (complain, "the service is stopping, and this command with it")
        # In a thread, since nobody may be reading what we write.
        teller = threading.Thread(target=context.run, args=notice, daemon=True)
        teller.start()
        teller.join(0.1)
        self._signal(signal.SIGTERM)

    def read_input(self, seconds: float | None) -> bytes | None:
        with self._reading:
            self._insist_on_caller()
            poller = select.poll()
            poller.register(self._connection, select.POLLRDHUP)
            poller.register(self.stdin, select.POLLIN)
            ready = dict(poller.poll(None if seconds is None else 1000 * seconds))
            if self._connection.fileno() in ready:
                raise ReachError(_LEFT)
            chunk = os.read(self.stdin, CHUNK) if ready else None
        if chunk == b"":
            self._call_the_roll()
        return chunk

    def open_terminal(self) -> int:
        if len(self._fds) < 4:
            raise OSError(errno.ENXIO, "the caller has no terminal")
        return os.dup(self._fds[3])

    def is_in_foreground(self, terminal: int) -> bool:
        fields = Path(f"/proc/{self._client.pid}/stat").read_bytes().rpartition(b")")[2].split()
        group, foreground = fields[2], fields[5]
        return group == foreground

    def on_stop_signal(self, handle: Callable[[int], object]) -> None:
        with self._signalling:
            self._handle = handle
            if self._left:
                handle(signal.SIGKILL)

    def has_left(self) -> bool:
        return self._left

    def _insist_on_caller(self) -> None:
        if self._left:
            raise ReachError(_LEFT)

    def _call_the_roll(self) -> None:
        """Ctrl-C ends a whole pipeline, and the input that it cut short must not pass for all."""
        with suppress(OSError):
            self._connection.send(ROLL_CALL)
        self._answered.acquire()
        self._insist_on_caller()

    def _watch(self) -> None:
        with suppress(OSError):
            while news := self._connection.recv(1):
                if news == PRESENT:
                    self._answered.release()
                else:
                    self._signal(news[0])
        if not self._left:
            self._left = True
            self._signal(signal.SIGKILL)
        self._answered.release(1 << 10)

    def _signal(self, number: int) -> None:
        with self._signalling:
            if self._handle:
                self._handle(number)
            else:  # as a process would die of it
                self._dismiss(128 + number)

    def _dismiss(self, code: int) -> None:
        with self._signalling, suppress(OSError):
            if not self._left:
                self._left = True
                self._connection.send(EXIT + bytes([code]))


class _Output(io.FileIO):
    """Writes nothing once the client has left: its descriptor's number may be another's by then."""

    def __init__(self, fd: int, call: Call) -> None:
        super().__init__(fd, "w", closefd=False)
        self._has_left = call.has_left

    def write(self, data: Any) -> int:
        return len(data) if self._has_left() else super().write(data)


class _Switch:
    """Stands in for a standard stream, and leads each thread to its own caller's."""

    def __init__(self, name: str) -> None:
        self._name, self._own = name, getattr(sys, name)

    def __getattr__(self, attribute: str) -> Any:
        here = ambient()
        return getattr(here.streams[self._name] if isinstance(here, Call) else self._own, attribute)


def switch_standard_streams() -> None:
    sys.stdout, sys.stderr = _Switch("stdout"), _Switch("stderr")


def _receive(connection: socket.socket) -> tuple[list[str], list[int]]:
    header, fds, _, _ = socket.recv_fds(connection, 4, 4, socket.MSG_CMSG_CLOEXEC)
    size = int.from_bytes(header)
    request = connection.recv(size, socket.MSG_WAITALL) if len(fds) >= 3 else b""
    if not 0 < len(request) == size:
        for fd in fds:
            os.close(fd)
        raise EOFError
    return os.fsdecode(request).split("\0"), fds
