"""The small, clean process that forks the workers, and cleans up after one that dies."""

import os
import resource
import select
import signal
import socket
from contextlib import suppress
from typing import Any, NamedTuple

import multiprocess
import psutil

from reach_worker import cgroups, kernel
from reach_worker.cell import Cell
from reach_worker.channel import Channel
from reach_worker.messages import Fork, ToCell


class _Worker(NamedTuple):
    process: Any
    connection: socket.socket
    """Our copy of its end. The coordinator sees an end of file only once we have closed it too,
    and so may take that to mean that the worker's job is dead as well."""


class Spawner:
    def __init__(self, control: socket.socket, folder: str) -> None:
        self._control: Channel[Fork] = Channel(control, Fork)
        self._coordinator = kernel.pidfd_open(os.getppid())
        self._folder = folder
        self._workers: dict[int, _Worker] = {}
        self._poller = select.poll()

    def serve(self) -> None:
        # Stopping is the coordinator's business, also when a service manager signals us all.
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.umask(0o077)
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        cgroups.remove_abandoned()
        listening = [self._control.fd, self._coordinator]
        for fd in listening:
            self._poller.register(fd, select.POLLIN)
        while listening or self._workers:
            for fd, _ in self._poller.poll():
                if fd in self._workers:
                    self._bury(fd)
                elif listening and not (fd == self._control.fd and self._fork()):
                    while listening:
                        self._poller.unregister(listening.pop())
                    for worker in self._workers.values():
                        worker.connection.shutdown(socket.SHUT_RDWR)

    def _fork(self) -> bool:
        try:
            request, (fd,) = self._control.receive()
        except EOFError:
            return False
        connection = socket.socket(fileno=fd)
        fork = multiprocess.get_context("fork")
        process = fork.Process(target=self._work, args=(connection, request))
        try:
            process.start()
        except OSError:
            connection.close()
            return True
        exited = kernel.pidfd_open(process.pid)
        self._workers[exited] = _Worker(process, connection)
        self._poller.register(exited, select.POLLIN)
        return True

    def _work(self, connection: socket.socket, request: Fork) -> None:
        self._control.close()
        for exited, sibling in self._workers.items():
            os.close(exited)
            sibling.connection.close()
        Cell(Channel(connection, ToCell), self._folder, request.number, request.sealed).serve()
        os._exit(0)

    def _bury(self, exited: int) -> None:
        worker = self._workers.pop(exited)
        self._poller.unregister(exited)
        os.close(exited)
        worker.process.join()
        if worker.process.exitcode != 0:
            cgroups.remove_abandoned()
            self._kill_orphans()
        worker.process.close()
        worker.connection.close()

    def _kill_orphans(self) -> None:
        """As each dies its own children become ours, so this reaches them all."""
        spared = {worker.process.pid for worker in self._workers.values()}
        while orphans := {child.pid for child in psutil.Process().children()} - spared:
            for pid in orphans:
                try:
                    os.kill(pid, signal.SIGKILL)
                except PermissionError:
                    spared.add(pid)
            for pid in orphans - spared:
                with suppress(ChildProcessError):
                    os.waitpid(pid, 0)
