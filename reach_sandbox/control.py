"""How `reach status` and `reach cancel` speak to a coordinator in another process."""

import json
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from reach_sandbox import sockets
from reach_sandbox.effects.model import Command
from reach_sandbox.result import Status
from reach_sandbox.state import State

_PATIENCE = 5.0
_LONGEST_QUERY = 1 << 16


class Unfinished(Struct):
    id: int | None
    """None until its turn comes, unless it was submitted."""
    key: str | None
    command: Command
    status: Status
    waiting_for: str
    workspace: str
    since: float
    pid: int | None = None


class Query(Struct):
    """Asks for all jobs, or for those with this id or key."""

    job: int | None = None
    key: str | None = None
    workspace: str | None = None
    cancel: bool = False

    def matches(self, job: Unfinished) -> bool:
        if self.key is not None:
            return (job.key, job.workspace) == (self.key, self.workspace)
        return self.job in (None, job.id)


class Control:
    """A coordinator's end."""

    def __init__(self, folder: str, answer: Callable[[Query], list[Unfinished]]) -> None:
        self._listener = socket.socket(fileno=sockets.listen(f"{folder}/control").detach())
        self._answer = answer
        self.fd = self._listener.fileno()

    def accept(self) -> None:
        """A thread does the talking, so that a slow client holds up no job."""
        with suppress(OSError):
            connection, _ = self._listener.accept()
            threading.Thread(target=self._talk, args=(connection,), daemon=True).start()

    def close(self) -> None:
        self._listener.close()

    def _talk(self, connection: socket.socket) -> None:
        connection.settimeout(_PATIENCE)
        with suppress(OSError, ValueError), connection, connection.makefile("rb") as stream:
            query = msgspec.convert(json.loads(stream.readline(_LONGEST_QUERY)), Query)
            connection.sendall(_encode(self._answer(query)))


def ask_all(state: State, query: Query) -> Iterator[Unfinished]:
    """The jobs of every coordinator that answers."""
    for path in sorted(Path(state.live).glob("*/control")):
        if raw := sockets.connect(str(path), _PATIENCE):
            connection = socket.socket(fileno=raw.detach())
            connection.settimeout(_PATIENCE)
            with suppress(OSError, ValueError), connection, connection.makefile("rb") as stream:
                connection.sendall(_encode(query))
                for job in msgspec.convert(json.loads(stream.readline()), list[Unfinished]):
                    job.pid = sockets.peer(connection)
                    yield job


def _encode(message: object) -> bytes:
    return f"{json.dumps(msgspec.to_builtins(message))}\n".encode()
