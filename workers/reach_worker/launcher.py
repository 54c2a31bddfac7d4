"""A warm, confined thread that starts programs. They inherit all its restrictions."""

import errno
import os
import resource
import signal
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import TypeVar

from reach_worker.messages import Run
from reach_worker.sandbox import Sandbox

# Python and the cell ignore these, and a program would inherit that.
IGNORED_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
_RESTORED_SIGNALS = (*IGNORED_SIGNALS, signal.SIGPIPE, signal.SIGXFSZ)

T = TypeVar("T")


class Launcher:
    def __init__(self, sandbox: Sandbox | None) -> None:
        self.sandbox = sandbox
        self._calls: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._answers: SimpleQueue[object] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        if sandbox:
            try:
                self._call(sandbox.enter)
            except BaseException:
                self.close()
                raise

    def spawn(self, run: Run, streams: tuple[int, int, int]) -> int:
        if self.sandbox:
            run.env[b"TMPDIR"] = self.sandbox.tmpdir
        if run.bounds.file_size is None:
            return self._call(lambda: _spawn(run, streams))
        # The limit is the whole cell's, so it lasts only as long as the spawn.
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (run.bounds.file_size, before[1]))
        try:
            return self._call(lambda: _spawn(run, streams))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    def close(self) -> None:
        self._calls.put(None)
        if self.sandbox:
            self.sandbox.close()

    def _call(self, function: Callable[[], T]) -> T:
        self._calls.put(function)
        answer = self._answers.get()
        if isinstance(answer, Exception):
            raise answer
        return answer  # type: ignore[return-value]

    def _serve(self) -> None:
        while function := self._calls.get():
            try:
                self._answers.put(function())
            except Exception as error:
                self._answers.put(error)


def _spawn(run: Run, streams: tuple[int, int, int]) -> int:
    def start(executable: bytes, argv: list[bytes]) -> int:
        # In a session of its own it has no terminal, so asking for one fails instead of hanging.
        return os.posix_spawn(
            executable,
            argv,
            run.env,
            file_actions=[(os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate(streams)],
            setsid=True,
            setsigdef=_RESTORED_SIGNALS,
            setsigmask=(),
        )

    os.chdir(run.cwd)
    umask = os.umask(run.umask)
    try:
        return start(run.executable, run.argv)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
        return start(b"/bin/sh", [b"sh", run.executable, *run.argv[1:]])  # as execvp does
    finally:
        os.umask(umask)
