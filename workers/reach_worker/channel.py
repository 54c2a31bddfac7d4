"""Typed messages and descriptors over a Unix stream socket. Nothing is ever unpickled."""

import array
import os
import socket
from collections.abc import Sequence
from typing import Any

from msgspec import DecodeError, Struct, msgpack

MAX_MESSAGE = 16 << 20
MAX_DESCRIPTORS = 128
_HEADER = 4
_ANCILLARY = socket.CMSG_SPACE(MAX_DESCRIPTORS * array.array("i").itemsize)
# Plain integers: arithmetic on the enums costs more than the system call.
_CLOEXEC, _WAITALL = int(socket.MSG_CMSG_CLOEXEC), int(socket.MSG_WAITALL)
_TRUNCATED, _NOSIGNAL = int(socket.MSG_CTRUNC), int(socket.MSG_NOSIGNAL)


class Channel[Incoming]:
    """Raises EOFError once the other side is gone or talks nonsense."""

    def __init__(self, connection: socket.socket, incoming: Any) -> None:
        connection.setblocking(True)
        self._socket = connection
        self._decode = msgpack.Decoder(incoming).decode
        self.fd = connection.fileno()

    def send(self, message: Struct, fds: Sequence[int] = ()) -> None:
        body = msgpack.encode(message)
        frame = len(body).to_bytes(_HEADER) + body
        try:
            if fds:
                rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", fds))
                frame = frame[self._socket.sendmsg([frame], [rights], _NOSIGNAL) :]
            if frame:
                self._socket.sendall(frame, _NOSIGNAL)
        except ConnectionError as error:
            raise EOFError from error

    def receive(self) -> tuple[Incoming, Sequence[int]]:
        fds = array.array("i")
        try:
            header, ancillary, flags, _ = self._socket.recvmsg(_HEADER, _ANCILLARY, _CLOEXEC)
            for _, _, data in ancillary:
                fds.frombytes(data)
            size = int.from_bytes(header + self._read(_HEADER - len(header)))
            if size > MAX_MESSAGE or flags & _TRUNCATED:
                raise EOFError
            return self._decode(self._read(size)), fds
        except (ConnectionError, DecodeError, EOFError) as error:
            for fd in fds:
                os.close(fd)
            raise EOFError from error

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := self._socket.recv(size - len(data), _WAITALL)):
                raise EOFError
            data += chunk
        return data

    def hang_up(self) -> None:
        """Give the other side an end of file, even if a forked process still holds our end."""
        self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._socket.close()
