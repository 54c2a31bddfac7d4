"""The way from a job's own network to the hosts that it was granted.

The listening sockets are made in the job's network namespace. The threads that serve them are the
cell's, in the host's.
"""

import os
import re
import select
import socket
import struct
import threading
from collections.abc import Iterable
from contextlib import suppress

from reach_worker import namespaces
from reach_worker.hosts import Endpoint, Hosts, NotGrantedError
from reach_worker.proxy_http import Opening, chunks, last_answer, read_request, refusal

_LOOPBACK = "127.0.0.1"
_MOST_CONNECTIONS = 256
_MOST_REFUSALS = 16
_LONGEST_DELIVERY = 10
"""Seconds, after the job's end, for what it sent to leave us."""
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)


class Proxy:
    """An HTTP proxy, and for programs that know none, a door of its own for each host and port."""

    def __init__(self, granted: list[str]) -> None:
        self._hosts = Hosts(granted)
        self._listeners: dict[socket.socket, Endpoint | None] = {}
        self._connections: set[socket.socket] = set()
        self._sending: set[socket.socket] = set()
        """The job's connections that may hold bytes which it takes to be sent."""
        self._sent = threading.Condition()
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
        with self._sent:
            self._sent.wait_for(lambda: not self._sending, _LONGEST_DELIVERY)
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        by_number = {listener.fileno(): listener for listener in self._listeners}
        poller = select.poll()
        for fd in (*by_number, self._closing):
            poller.register(fd, select.POLLIN)
        # Those that still wait at the end are served too: a job can send and leave before we look.
        while ready := [by_number[fd] for fd, _ in poller.poll() if fd != self._closing]:
            for listener in ready:
                try:
                    self._admit(listener.accept()[0], self._listeners[listener])
                except OSError, RuntimeError:
                    if self._closing in dict(poller.poll(0)):
                        return

    def _admit(self, client: socket.socket, door: Endpoint | None) -> None:
        if len(self._connections) >= 2 * _MOST_CONNECTIONS:
            _break_off(client)
            client.close()
            return
        self._connections.add(client)
        if door:
            self._sending.add(client)
        threading.Thread(target=self._serve, args=(client, door), daemon=True).start()

    def _serve(self, client: socket.socket, door: Endpoint | None) -> None:
        server = None
        try:
            opening = Opening(door) if door else read_request(client)
            server = self._connect(opening.wanted, None if door else client)
            self._connections.add(server)
            self._relay(client, server, opening)
        except OSError, ValueError, RuntimeError:
            if door:
                _break_off(client)
        finally:
            self._stop_sending(client)
            for connection in filter(None, (client, server)):
                self._connections.discard(connection)
                connection.close()

    def _relay(self, client: socket.socket, server: socket.socket, opening: Opening) -> None:
        self._sending.add(client)
        for connection in (client, server):  # each end has gathered its small writes already
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        if opening.reply:
            client.sendall(opening.reply)
        server.sendall(opening.forward)
        answer = chunks(server) if opening.is_tunnel else last_answer(server)
        back = threading.Thread(target=_pass_back, args=(answer, client), daemon=True)
        back.start()
        with suppress(OSError):
            for chunk in chunks(client):
                server.sendall(chunk)
        with suppress(OSError):
            server.shutdown(socket.SHUT_WR)
        self._stop_sending(client)
        back.join()

    def _stop_sending(self, client: socket.socket) -> None:
        with self._sent:
            self._sending.discard(client)
            self._sent.notify()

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
                asker.sendall(refusal(status, f"reach: {error}\n"))
            raise


def _pass_back(answer: Iterable[bytes], client: socket.socket) -> None:
    try:
        for chunk in answer:
            client.sendall(chunk)
        client.shutdown(socket.SHUT_WR)
    except OSError, ValueError:
        _break_off(client)


def _break_off(client: socket.socket) -> None:
    """Have it end with a reset, since a plain end would pass half an answer for a whole one."""
    with suppress(OSError):
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
        client.shutdown(socket.SHUT_RD)  # wakes our own reader, and tells the job nothing
