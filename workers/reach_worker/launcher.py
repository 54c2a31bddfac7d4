"""A warm, confined thread that starts programs. They inherit all its restrictions."""

import _thread
import resource
import select
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from reach_worker.messages import Run
from reach_worker.nested import Nested
from reach_worker.sandbox import Sandbox
from reach_worker.spawn import Streams, spawn

_GLANCE = 0.002

Task = Callable[[], None]


class Launcher:
    def __init__(self, sandbox: Sandbox | None) -> None:
        self.sandbox = sandbox
        self._tasks: SimpleQueue[Task | None] = SimpleQueue()
        self._answers: SimpleQueue[Any] = SimpleQueue()
        _thread.start_new_thread(self._serve, ())
        if sandbox:
            try:
                self._ask(lambda: self._answers.put(sandbox.enter()))  # type: ignore[func-returns-value]
            except BaseException:
                self.close()
                raise
            if sandbox.proxy:
                sandbox.proxy.start()  # from this thread, which is still in the host's network

    def spawn(self, run: Run, streams: Streams, nested: Nested | None) -> list[int]:
        if self.sandbox and self.sandbox.tmpdir:
            run.env.setdefault(b"TMPDIR", self.sandbox.tmpdir)
        if self.sandbox and self.sandbox.proxy:
            run.env.update(self.sandbox.proxy.env)
        task = partial(self._spawn_narrowed if run.only else self._spawn, run, streams)
        if run.bounds.file_size is None:
            return list(self._ask(task, nested))
        # The limit is the whole cell's, so it lasts only as long as the spawn.
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (run.bounds.file_size, before[1]))
        try:
            return list(self._ask(task, nested))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    def close(self) -> None:
        self._tasks.put(None)
        if self.sandbox:
            self.sandbox.close()

    def _spawn(self, run: Run, streams: Streams) -> None:
        self._answers.put(spawn(run, streams))

    def _spawn_narrowed(self, run: Run, streams: Streams) -> None:
        """In a thread of its own, since rights that are given up never come back."""

        def narrow_and_spawn() -> None:
            assert self.sandbox is not None
            self.sandbox.narrow(run.only)
            self._spawn(run, streams)

        _thread.start_new_thread(self._attempt, (narrow_and_spawn,))

    def _ask(self, task: Task, nested: Nested | None = None) -> Any:
        """Each task leads to one answer, or to one exception."""
        self._tasks.put(task)
        answer = self._await_start(nested) if nested else self._answers.get()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _await_start(self, nested: Nested) -> Any:
        """The job's own execve waits for us too."""
        poller = select.poll()
        poller.register(nested.listener, select.POLLIN)
        while True:
            if poller.poll(_GLANCE * 1000):
                nested.answer()
            with suppress(Empty):
                return self._answers.get(timeout=_GLANCE)

    def _serve(self) -> None:
        while task := self._tasks.get():
            self._attempt(task)

    def _attempt(self, task: Task) -> None:
        try:
            task()
        except Exception as error:
            self._answers.put(error)
