"""The service's socket, which gives each client a thread."""

import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from reach_sandbox import sockets
from reach_sandbox.cli.client import INSTALLATION, SERVED
from reach_sandbox.cli.commands import function_of
from reach_sandbox.cli.parameters import form_of
from reach_sandbox.cli.served import Call, switch_standard_streams
from reach_sandbox.service.backlog import Backlog
from reach_sandbox.service.likeness import Process
from reach_sandbox.service.loop import Service
from reach_worker.kernel import CLONE_FS, unshare

MAX_CALLS = 128
_LAST_WORDS = 5.0
_SHORT_OF_DESCRIPTORS = 0.1


class Listener:
    """A duty of the service, which must hold the service's lock."""

    def __init__(self, service: Service, backlog: Backlog) -> None:
        self._service, self._backlog = service, backlog
        self._own = Process(os.getpid())
        self._calls: dict[threading.Thread, Call | None] = {}
        self._closed = False
        for name in SERVED:
            form_of(function_of(name))
        switch_standard_streams()
        Path(service.state.socket).unlink(missing_ok=True)
        self._socket = socket.socket(fileno=sockets.listen(service.state.socket).detach())
        threading.Thread(target=self._accept, name="reach-listen", daemon=True).start()

    def tend(self) -> None:
        """Clients are served as they come."""

    def reload(self) -> None:
        """Each call reads its own policy."""

    def close(self) -> None:
        self._closed = True
        if not self._service.has_lost_ledger():  # else the socket may be a successor's
            Path(self._service.state.socket).unlink(missing_ok=True)
        self._socket.shutdown(socket.SHUT_RDWR)
        for call in filter(None, list(self._calls.values())):
            call.end_with_the_service()

    def join(self) -> None:
        """Once their jobs have ended, give the calls time to say so."""
        deadline = time.monotonic() + _LAST_WORDS
        for thread in list(self._calls):
            thread.join(max(deadline - time.monotonic(), 0))

    def _accept(self) -> None:
        self._socket.setblocking(True)
        while not self._closed:
            try:
                connection, _ = self._socket.accept()
            except OSError:
                time.sleep(_SHORT_OF_DESCRIPTORS)
            else:
                threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        thread = threading.current_thread()
        self._calls[thread] = None
        try:
            with connection, suppress(OSError, EOFError):
                if call := self._greet(connection):
                    self._calls[thread] = call
                    if self._closed:
                        call.end_with_the_service()
                    return call.run()
            return self._service.wake()  # whoever changes the queue connects, and sends nothing
        finally:
            del self._calls[thread]

    def _greet(self, connection: socket.socket) -> Call | None:
        if (pid := sockets.peer(connection)) is None:
            return None
        try:
            client = Process(pid)
            objection = self._objection(client)
            # From here on this thread, and those that it starts, have the client's directory.
            unshare(CLONE_FS)
            os.chdir(f"/proc/{pid}/cwd")
            os.umask(client.umask)
        except OSError as error:
            objection = f"it cannot take the caller's place: {error.strerror}"
        connection.sendall(objection.encode() or INSTALLATION)
        return None if objection else Call(connection, client, self._backlog)

    def _objection(self, client: Process) -> str:
        if trait := client.difference(self._own):
            return f"the caller and the service differ in their {trait}"
        if self._closed or self._service.has_lost_ledger():
            return "it is stopping"
        return f"it has {MAX_CALLS} callers already" if len(self._calls) > MAX_CALLS else ""
