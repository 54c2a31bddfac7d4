"""The little HTTP that the proxy speaks: one request to a connection, or a tunnel."""

import re
import socket
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlsplit

from reach_worker.hosts import Endpoint

_CHUNK = 1 << 18
_LONGEST_HEAD = 256 << 10
_END_OF_LINE = re.compile(rb"\r?\n")
_END_OF_HEAD = re.compile(rb"\r?\n\r?\n")
_INTERIM = re.compile(rb"HTTP/\S+ 1\d\d")
_HOP_HEADERS = (b"connection:", b"proxy-", b"keep-alive:")


class Opening(NamedTuple):
    wanted: Endpoint
    reply: bytes = b""
    """For the client, once the host has answered."""
    forward: bytes = b""
    is_tunnel: bool = True


def chunks(source: socket.socket) -> Iterator[bytes]:
    while chunk := source.recv(_CHUNK):
        yield chunk


def read_request(client: socket.socket) -> Opening:
    (line, *headers), body = _read_head(client, b"")
    method, target, version = line.split(b" ")
    tunnel = method == b"CONNECT"
    url = urlsplit(("//" if tunnel else "") + target.decode("ascii"))
    if not re.fullmatch(r"[\w.:-]+", url.hostname or "") or url.scheme not in ("", "http"):
        raise ValueError("not a host")
    wanted = Endpoint(url.hostname or "", url.port or (443 if tunnel else 80))
    if tunnel:
        return Opening(wanted, b"HTTP/1.1 200 Connection established\r\n\r\n", body)
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    head = _closing(b" ".join((method, path.encode(), version)), headers)
    return Opening(wanted, forward=head + body, is_tunnel=False)


def last_answer(server: socket.socket) -> Iterator[bytes]:
    """The server's answer, saying that the connection ends with it even if the server does not."""
    lines, rest = _read_head(server, b"")
    while _INTERIM.match(lines[0]):
        yield b"\r\n".join([*lines, b"", b""])
        lines, rest = _read_head(server, rest)
    yield _closing(lines[0], lines[1:]) + rest
    yield from chunks(server)


def refusal(status: bytes, why: str) -> bytes:
    body = why.encode(errors="replace")
    return _closing(b"HTTP/1.1 " + status, [b"Content-Length: %d" % len(body)]) + body


def _read_head(source: socket.socket, data: bytes) -> tuple[list[bytes], bytes]:
    """Its lines, and what came after them."""
    while not (end := _END_OF_HEAD.search(data)):
        if len(data) > _LONGEST_HEAD or not (chunk := source.recv(_CHUNK)):
            raise ValueError("not HTTP")
        data += chunk
    return _END_OF_LINE.split(data[: end.start()]), data[end.end() :]


def _closing(first_line: bytes, headers: list[bytes]) -> bytes:
    """A head that ends its connection, since the client's next request may be for another host."""
    kept = [header for header in headers if not header.lower().startswith(_HOP_HEADERS)]
    return b"\r\n".join([first_line, *kept, b"Connection: close", b"", b""])
