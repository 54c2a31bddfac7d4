"""Starts the process that forks the workers, so that nothing of the caller's reaches them."""

import os
import select
import socket
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from reach_worker.cgroups import DELEGATED
from reach_worker.channel import Channel
from reach_worker.landlock import ABI_CAP
from reach_worker.messages import Fork

_WORKER_IMPORTS = ("reach_worker", "msgspec", "psutil", "multiprocess")


class Spawner:
    def __init__(self, folder: str, life: int) -> None:
        self._log = Path(folder, "spawner.log")
        ours, theirs = socket.socketpair()
        self._control: Channel[Fork] = Channel(ours, Fork)
        with theirs, self._log.open("ab") as log:
            arguments = [str(theirs.fileno()), str(life), folder]
            settings = {name: os.environ.get(name, "") for name in (ABI_CAP, DELEGATED)}
            # No site, no current directory, no environment: only the packages that we run on.
            self._process = subprocess.Popen(
                [sys.executable, "-S", "-P", "-m", "reach_worker", *arguments],
                env={"PYTHONPATH": _import_path(), **settings},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(theirs.fileno(), life),
                start_new_session=True,
            )

    def fork(self, number: int, sealed: bool) -> socket.socket:
        """A connection to a new cell. If none could be made, it is at its end of file."""
        ours, theirs = socket.socketpair()
        with theirs, suppress(EOFError):
            self._control.send(Fork(number, sealed), [theirs.fileno()])
        return ours

    def is_alive(self) -> bool:
        """By its socket, on which it never speaks: that closes before the process can be reaped."""
        poller = select.poll()
        poller.register(self._control.fd, select.POLLIN)
        return self._process.poll() is None and not poller.poll(0)

    def last_words(self) -> str:
        lines = self._log.read_text(errors="replace").splitlines()
        return lines[-1] if lines else "it gave no reason"

    def close(self) -> None:
        """Returns when it and all its workers are gone."""
        self._control.hang_up()
        self._control.close()
        self._process.wait()


def _import_path() -> str:
    specs = filter(None, map(find_spec, _WORKER_IMPORTS))
    return os.pathsep.join({str(Path(spec.origin or "").parents[1]): None for spec in specs})
