"""A worker's loop: take a job, run it in a warm sandbox, report how it ended."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from msgspec import msgpack

from reach_worker import kernel, namespaces, placeholders
from reach_worker.aftermath import Aftermath, describe
from reach_worker.channel import Channel
from reach_worker.launcher import Launcher
from reach_worker.messages import Confinement, Ending, Outcome, Run, ToCell
from reach_worker.nested import Nested
from reach_worker.notes import Note, note_path
from reach_worker.redaction import Redactor
from reach_worker.sandbox import Sandbox
from reach_worker.streams import Streams
from reach_worker.tree import PlainTree, SealedTree, Tree
from reach_worker.watch import Watch

_WARM_LAUNCHERS = 8


class Cell:
    def __init__(self, channel: Channel[ToCell], folder: str, number: int, sealed: bool):
        self._channel, self._folder, self._sealed = channel, folder, sealed
        self._note = Note(note_path(folder, number))
        self._null = os.open(os.devnull, os.O_RDONLY)
        self._launchers: dict[bytes | None, Launcher] = {}
        self._tree: Tree | None = None
        self._defect = ""
        try:
            if sealed:
                namespaces.become_init()
            self._tree = SealedTree() if sealed else PlainTree()
        except OSError as error:
            self._defect = describe(error)
        # A launcher is within its job's reach. This keeps the job out of our memory and files.
        kernel.prctl(kernel.PR_SET_DUMPABLE, 0)

    def serve(self) -> None:
        retiring = False
        with suppress(EOFError):
            while not retiring:
                message, fds = self._channel.receive()
                if not isinstance(message, Run):
                    continue  # a stop that crossed with the outcome
                outcome = self._attempt(message, fds)
                if outcome.ending is not Ending.NO_NAMESPACES:  # it is tried again, without
                    self._note.finish(outcome)
                # Among these are the job's locks: they stay held even if the coordinator dies.
                for fd in fds:
                    os.close(fd)
                self._channel.send(outcome)
                retiring = outcome.retiring
        if self._tree:
            self._tree.end()

    def _attempt(self, run: Run, fds: Sequence[int]) -> Outcome:
        if self._tree is None:
            ending = Ending.NO_NAMESPACES if self._sealed else Ending.ERROR
            return Outcome(run.job, run.attempt, ending, self._defect, retiring=True)
        placeholders.make(run.create, run.umask)
        try:
            return self._run(run, fds, self._tree)
        finally:
            placeholders.settle(run.create)

    def _run(self, run: Run, fds: Sequence[int], tree: Tree) -> Outcome:
        # After a failure the cell retires, which is simpler than undoing the streams.
        try:
            streams = Streams(run, fds, self._null)
            launcher = self._launcher(run.confinement, streams.terminal)
            sandbox = launcher.sandbox
            aftermath = Aftermath(run, sandbox)
            self._note.begin((run.job, run.attempt), run.all_recorded)
        except (OSError, RuntimeError) as error:
            detail = f"cannot set up the sandbox: {describe(error)}"
            return Outcome(run.job, run.attempt, Ending.ERROR, detail, retiring=True)
        nested = Nested(sandbox.listener, self._channel) if sandbox and sandbox.listener else None
        try:
            tree.start(run, partial(launcher.spawn, run, streams.job_ends, nested))
        except OSError as error:
            tree.end()
            missing = isinstance(error, FileNotFoundError) and error.filename != run.cwd
            ending = Ending.NOT_FOUND if missing else Ending.ERROR
            return Outcome(run.job, run.attempt, ending, describe(error), retiring=True)
        streams.hand_over()
        try:
            outcome = Watch(run, tree, streams, sandbox, self._channel, nested).follow()
        finally:
            trouble = aftermath.tidy()
        if trouble and outcome.ending is Ending.EXITED:
            outcome.ending, outcome.detail = Ending.UNTIDY, trouble
        if nested:
            outcome.started, outcome.started_count = nested.listed, nested.count
            if run.secrets:  # the note is a file too
                outcome.started = list(map(Redactor(run.secrets).whole, outcome.started))
            outcome.connections = list(nested.connections)
        if sandbox and sandbox.proxy:
            outcome.refused_hosts = list(sandbox.proxy.refused)
        if sandbox and (sandbox.is_used() or streams.terminal):
            self._launchers.pop(run.confinement).close()
        return outcome

    def _launcher(self, encoded: bytes | None, terminal: str | None) -> Launcher:
        launcher = self._launchers.pop(encoded, None)
        if launcher and launcher.sandbox and (terminal or not launcher.sandbox.is_current()):
            launcher.close()
            launcher = None
        if launcher is None:
            if len(self._launchers) >= _WARM_LAUNCHERS:
                self._launchers.pop(next(iter(self._launchers))).close()
            sandbox = None
            if encoded is not None:
                confinement = msgpack.decode(encoded, type=Confinement)
                sandbox = Sandbox(confinement, self._sealed, self._folder, terminal)
            launcher = Launcher(sandbox)
        self._launchers[encoded] = launcher  # last in the dictionary is last to be dropped
        return launcher
