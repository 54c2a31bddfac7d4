"""The way from a job's own network to the hosts that it was granted.

The listening sockets are made in the job's network namespace. The threads that serve them are the
cell's, in the host's.
"""

import os
import re
import select
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from reach_worker import namespaces
from reach_worker.hosts import Endpoint, Hosts, NotGrantedError

_LOOPBACK = "127.0.0.1"
_MOST_CONNECTIONS = 256
_MOST_REFUSALS = 16
_LONGEST_HEAD = 64 << 10
_CHUNK = 1 << 18
_HOP_HEADERS = (b"connection:", b"proxy-", b"keep-alive:")


class Proxy:
    """An HTTP proxy, and for programs that know none, a door of its own for each host and port."""

    def __init__(self, granted: list[str]) -> None:
        self._hosts = Hosts(granted)
        self._listeners: dict[socket.socket, Endpoint | None] = {}
        self._connections: set[socket.socket] = set()
        self._closing = os.eventfd(0)
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self.refused: dict[str, None] = {}
        self.names: dict[str, str] = {}
        """For the job's /etc/hosts."""
        self.env: dict[bytes, bytes] = {}

    def listen(self) -> None:
        """Call it from a thread that is in the job's network namespace."""
        for door in self._hosts.granted:
            if door.port and (address := self._address_for(door)):
                with suppress(OSError):  # granted twice, under two names
                    self._listeners[socket.create_server((address, door.port))] = door
        self._listeners[proxy := socket.create_server((_LOOPBACK, 0))] = None
        url = f"http://{_LOOPBACK}:{proxy.getsockname()[1]}"
        # The job's own servers are on its loopback, unless it was given all of the host's.
        shared = any(each.is_loopback and not each.port for each in self._hosts.granted)
        local = "" if shared else "localhost,127.0.0.1,::1"
        settings = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": local}
        for name, value in settings.items():
            self.env[name.encode()] = self.env[name.upper().encode()] = value.encode()

    def _address_for(self, door: Endpoint) -> str | None:
        if door.host == "localhost":
            return _LOOPBACK
        if door.address and door.address.version == 4:
            if not door.is_loopback:
                namespaces.add_address(len(self._listeners), door.host)
            return door.host
        if re.fullmatch(r"[\w.-]+", door.host) and len(self.names) < 250:
            return self.names.setdefault(door.host, f"127.77.0.{len(self.names) + 1}")
        return None

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        os.eventfd_write(self._closing, 1)
        if self._thread.ident:
            self._thread.join()
        os.close(self._closing)
        for listener in self._listeners:
            listener.close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        by_number = {listener.fileno(): listener for listener in self._listeners}
        poller = select.poll()
        for fd in (*by_number, self._closing):
            poller.register(fd, select.POLLIN)
        while self._closing not in (ready := dict(poller.poll())):
            for listener in map(by_number.__getitem__, ready):
                with suppress(OSError, RuntimeError):
                    client, _ = listener.accept()
                    if len(self._connections) >= 2 * _MOST_CONNECTIONS:
                        client.close()
                        continue
                    self._connections.add(client)
                    door = self._listeners[listener]
                    threading.Thread(target=self._serve, args=(client, door), daemon=True).start()

    def _serve(self, client: socket.socket, door: Endpoint | None) -> None:
        server = None
        try:
            wanted, reply, forward = (door, b"", b"") if door else _read_request(client)
            server = self._connect(wanted, None if door else client)
            self._connections.add(server)
            client.sendall(reply)
            server.sendall(forward)
            back = threading.Thread(target=_copy, args=(server, client), daemon=True)
            back.start()
            _copy(client, server)
            back.join()
        except (OSError, ValueError, RuntimeError):
            pass  # the job sees its connection close
        finally:
            for connection in filter(None, (client, server)):
                self._connections.discard(connection)
                connection.close()

    def _connect(self, wanted: Endpoint, asker: socket.socket | None) -> socket.socket:
        try:
            return self._hosts.connect(wanted)
        except OSError as error:
            status = b"502 Bad Gateway"
            if isinstance(error, NotGrantedError):
                status = b"403 Forbidden"
                if len(self.refused) < _MOST_REFUSALS:
                    self.refused[str(error.wanted)] = None
            if asker:
                body = f"reach: {error}\n".encode(errors="replace")
                head = b"HTTP/1.1 %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n"
                asker.sendall(head % (status, len(body)) + body)
            raise


def _read_request(client: socket.socket) -> tuple[Endpoint, bytes, bytes]:
    """Where the client wants to go, what to answer it, and what to send on."""
    data = b""
    while b"\r\n\r\n" not in data:
        if len(data) > _LONGEST_HEAD or not (chunk := client.recv(_CHUNK)):
            raise ValueError("not a request")
        data += chunk
    head, _, body = data.partition(b"\r\n\r\n")
    line, *headers = head.split(b"\r\n")
    method, target, version = line.split(b" ")
    tunnel = method == b"CONNECT"
    url = urlsplit(("//" if tunnel else "") + target.decode("ascii"))
    if not re.fullmatch(r"[\w.:-]+", url.hostname or "") or url.scheme not in ("", "http"):
        raise ValueError("not a host")
    wanted = Endpoint(url.hostname or "", url.port or (443 if tunnel else 80))
    if tunnel:
        return wanted, b"HTTP/1.1 200 Connection established\r\n\r\n", body
    # One request to a connection, since the next might be for another host.
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    kept = [header for header in headers if not header.lower().startswith(_HOP_HEADERS)]
    lines = [b" ".join((method, path.encode(), version)), *kept, b"Connection: close", b"", body]
    return wanted, b"", b"\r\n".join(lines)


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(_CHUNK):
            sink.sendall(chunk)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
