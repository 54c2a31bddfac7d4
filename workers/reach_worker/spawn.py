"""Starts a job's programs. Only a launcher's thread, which is confined, runs this."""

import errno
import os
import stat
from contextlib import ExitStack

from reach_worker.messages import Run, Stage
from reach_worker.posix_spawn import posix_spawn

_NULL = os.fsencode(os.devnull)

Streams = tuple[int, int, int]


def spawn(run: Run, streams: Streams) -> list[int]:
    """Returns the processes to wait for. The first leads their group; the last has the say."""
    os.chdir(run.cwd)
    umask = os.umask(run.umask)
    try:
        if run.stages:
            with ExitStack() as opened:
                if wiring := _wire(run.stages, streams, opened):
                    return _spawn_stages(run, wiring)
        return [_start(run, run.executable, run.argv, streams, None if run.own_session else 0)]
    finally:
        os.umask(umask)


def _start(
    run: Run, executable: bytes, argv: list[bytes], streams: Streams, group: int | None
) -> int:
    """Unless it is given a terminal it has none, so asking for one fails at once."""
    try:
        terminal = os.fsencode(os.ttyname(streams[0])) if run.terminal else None
        return posix_spawn(executable, argv, run.env, streams, group, terminal)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
    return _start(run, b"/bin/sh", [b"sh", executable, *argv[1:]], streams, group)  # as execvp does


def _spawn_stages(run: Run, wiring: list[Streams]) -> list[int]:
    pids: list[int] = []
    for stage, streams in zip(run.stages, wiring, strict=True):
        group = pids[0] if pids else 0
        try:
            pids.append(_start(run, stage.executable, stage.argv, streams, group))
        except OSError:  # the shell fails on this stage too, in the way that people expect
            through_shell = [b"bash", b"--norc", b"-c", b'"$0" "$@"', *stage.argv]
            pids.append(_start(run, run.executable, through_shell, streams, group))
    return pids


def _wire(stages: list[Stage], streams: Streams, opened: ExitStack) -> list[Streams] | None:
    """Each stage's streams. None leaves the line to the shell, which repeats these opens."""
    wiring: list[Streams] = []
    source, final, errors = streams
    try:
        for stage in stages:
            fds = [source, final, errors]
            if stage is not stages[-1]:
                source, fds[1] = os.pipe()
                opened.callback(os.close, source)
                opened.callback(os.close, fds[1])
            for fd, target, flags in stage.redirects:
                if isinstance(target, int):
                    fds[fd] = fds[target]
                else:
                    fds[fd] = _open_plain_file(target, flags, opened)
            wiring.append((fds[0], fds[1], fds[2]))
    except OSError:
        return None
    return wiring


def _open_plain_file(path: bytes, flags: int, opened: ExitStack) -> int:
    """Through no link and not in /proc, where `self` is the cell. A FIFO would block us."""
    *folders, name = path.split(b"/")
    folder = None
    for each in folders:
        folder = os.open(each or b"/", os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
        opened.callback(os.close, folder)
    if b"//" in path or not (path == _NULL or _is_plain(name, folder)):
        raise OSError
    fd = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=folder)
    opened.callback(os.close, fd)
    os.set_blocking(fd, True)
    return fd


def _is_plain(name: bytes, folder: int | None) -> bool:
    try:
        status = os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return True
    return stat.S_ISREG(status.st_mode) and status.st_dev != os.stat("/proc").st_dev
