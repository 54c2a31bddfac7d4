"""Sees each program that a job starts, and has the coordinator rule on those that a rule may stop.

The arguments can change after we have read them, so this guards against mistakes. The boundary is
the sandbox.
"""

import errno
import fcntl
import os
import socket
import struct
from contextlib import suppress

import psutil

from reach_worker.channel import Channel
from reach_worker.messages import Ruling, Started, Stop, ToCell
from reach_worker.syscalls import MACHINE, NUMBERS

_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_RESPONSE = struct.Struct("QqiI")
_CONTINUE = 1
_AT_FDCWD = -100
_PAGE = 4096
_MOST_BYTES = 2 << 20
MOST_LISTED = 1000
_LONGEST_LISTED = 512

_MOST_CONNECTIONS = 32
_LONGEST_ADDRESS = 128

_EXECVE, _EXECVEAT, _CONNECT = (
    NUMBERS[MACHINE][call] for call in ("execve", "execveat", "connect")
)


class Nested:
    """For one job."""

    def __init__(self, listener: int, channel: Channel[ToCell]) -> None:
        self.listener, self._channel = listener, channel
        self.listed: list[bytes] = []
        self.count = -1  # the job's own start does not count
        self.stops: list[Stop] = []
        """Those that arrived while we waited for a ruling."""
        self.connections: dict[bytes, None] = {}
        """Where it tried to connect, to explain a failure with."""
        self._unstoppable: set[bytes] = set()

    def answer(self) -> None:
        """Call it when the listener is readable."""
        notification = bytearray(_NOTIFICATION.size)
        try:
            fcntl.ioctl(self.listener, _RECEIVE, notification)
        except OSError:
            return  # the caller has died meanwhile
        key, pid, _, call, _, _, *arguments = _NOTIFICATION.unpack(notification)
        if call in (_EXECVE, _EXECVEAT):
            allowed = self._may_start(
                pid, arguments if call == _EXECVEAT else [_AT_FDCWD, *arguments]
            )
        elif call == _CONNECT:
            self._note_connection(pid, arguments[1], _signed(arguments[2]))
            allowed = True
        else:
            allowed = _is_within_the_job(_signed(arguments[0]))
        verdict = (0, _CONTINUE) if allowed else (-errno.EPERM, 0)
        with suppress(OSError):
            fcntl.ioctl(self.listener, _SEND, _RESPONSE.pack(key, 0, *verdict))

    def _note_connection(self, pid: int, address_at: int, length: int) -> None:
        if len(self.connections) < _MOST_CONNECTIONS:
            with suppress(OSError, OverflowError, ValueError):
                if destination := _read_destination(pid, address_at, length):
                    self.connections[destination] = None

    def _may_start(self, pid: int, arguments: list[int]) -> bool:
        if self.count < 0:
            self.count = 0
            return True
        try:
            started = _read_start(pid, _signed(arguments[0]), arguments[1], arguments[2])
        except OSError, OverflowError:
            return True  # the kernel fails it too, as when a shell tries each directory of PATH
        self.count += 1
        if len(self.listed) < MOST_LISTED:
            self.listed.append(_abridged(started.argv))
        name = os.path.basename(started.path)
        if name in self._unstoppable:
            return True
        self._channel.send(started)
        while not isinstance(reply := self._channel.receive()[0], Ruling):
            self.stops.append(reply if isinstance(reply, Stop) else Stop(at_once=True))
        if reply.always:
            self._unstoppable.add(name)
        return reply.allowed


def _abridged(argv: list[bytes]) -> bytes:
    """Cut between words only, since half a secret would no longer be recognised."""
    line = b"\0".join(argv)
    if len(line) <= _LONGEST_LISTED:
        return line
    return line[: line.rfind(b"\0", 0, _LONGEST_LISTED) + 1] + b"..."


def _read_start(pid: int, folder: int, path_at: int, argv_at: int) -> Started:
    process = b"/proc/%d" % pid
    with open(process + b"/mem", "rb", buffering=0) as file:
        memory = _Memory(file.fileno())
        cwd = os.readlink(process + b"/cwd")
        base = cwd if folder == _AT_FDCWD else os.readlink(process + b"/fd/%d" % folder)
        name = memory.string(path_at)
        path = os.path.join(base, name) if name else base
        os.stat(process + b"/root" + path)
        argv: list[bytes] = []
        while argv_at and (pointer := memory.pointer(argv_at + 8 * len(argv))):
            argv.append(memory.string(pointer))
    return Started(path, argv or [path], cwd)


def _read_destination(pid: int, address_at: int, length: int) -> bytes:
    """A socket's path, or host:port. Empty for any other kind of address."""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        address = os.pread(memory.fileno(), min(length, _LONGEST_ADDRESS), address_at)
    family, port = int.from_bytes(address[:2], "little"), int.from_bytes(address[2:4], "big")
    if family == socket.AF_INET:
        return f"{socket.inet_ntop(family, address[4:8])}:{port}".encode()
    if family == socket.AF_INET6:
        return f"[{socket.inet_ntop(family, address[8:24])}]:{port}".encode()
    if family == socket.AF_UNIX and (path := address[2:].partition(b"\0")[0]):
        return os.path.join(os.readlink(b"/proc/%d/cwd" % pid), path)
    return b""


class _Memory:
    """Another process's, read a page at a time."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._pages: dict[int, bytes] = {}
        self._budget = 2 * _MOST_BYTES

    def pointer(self, address: int) -> int:
        return int.from_bytes(self._from(address)[:8], "little")

    def string(self, address: int) -> bytes:
        text = b""
        while (end := (piece := self._from(address + len(text))).find(b"\0")) < 0:
            text += piece
        self._budget -= len(text) + end + 8
        return text + piece[:end]

    def _from(self, address: int) -> bytes:
        number, offset = divmod(address, _PAGE)
        if number not in self._pages:
            self._pages[number] = os.pread(self._fd, _PAGE, number * _PAGE)
        if (
            self._budget < 0
            or len(self._pages) * _PAGE > 8 * _MOST_BYTES
            or not self._pages[number]
        ):
            raise OSError(errno.E2BIG, "more than a program can be given")
        return self._pages[number][offset:]


def _is_within_the_job(target: int) -> bool:
    """For a signal, where neither a PID namespace nor Landlock keeps it from other processes."""
    if target == -1:
        return False
    try:
        # A group counts as its leader, and a thread as its process.
        return any(parent.pid == os.getpid() for parent in psutil.Process(abs(target)).parents())
    except psutil.NoSuchProcess:
        return target > 0 or _is_our_leaderless_group(-target)


def _is_our_leaderless_group(group: int) -> bool:
    for process in psutil.Process().children(recursive=True):
        with suppress(OSError):
            if os.getpgid(process.pid) == group:
                return True
    return False


def _signed(argument: int) -> int:
    return (argument & 0x7FFFFFFF) - (argument & 0x80000000)
