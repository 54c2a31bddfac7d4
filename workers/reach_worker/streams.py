"""One job's standard input, output and error."""

import os
import termios
from collections.abc import Sequence
from contextlib import suppress

from reach_worker.capture import Capture
from reach_worker.messages import Run
from reach_worker.pumps import Keyboard, PipeFeed, Pump, Relay

_PIPE_SIZE = 1 << 16


class Streams:
    """The caller's descriptors stay the caller's: what is closed here was opened here."""

    def __init__(self, run: Run, fds: Sequence[int], null: int) -> None:
        self.stdout = Capture(run.spool and run.spool + b".stdout", run.secrets)
        self.stderr = Capture(run.spool and run.spool + b".stderr", run.secrets)
        self.pipes: dict[int, Capture] = {}
        """Those that the cell's own loop must read."""
        self.pumps: list[Pump] = []
        self.terminal: str | None = None
        self._screens: tuple[int, int] | None = None
        source = fds[0] if run.has_input else None
        sinks = fds[run.has_input :] if run.has_sinks else (None, None)
        if run.terminal and sinks[0] is not None:
            self.job_ends = (end := self._open_terminal(source, sinks[0]), end, end)
            return
        stdin = null if source is None else self._input(source)
        stdout = self._output(self.stdout, sinks[0])
        stderr = stdout if run.merge_output else self._output(self.stderr, sinks[1])
        self.job_ends = (stdin, stdout, stderr)

    def _open_terminal(self, source: int | None, sink: int) -> int:
        master, end = os.openpty()
        self.terminal, self._screens = os.ttyname(end), (sink, master)
        self.follow_window_size()
        if source is not None:
            self.pumps.append(Keyboard(os.dup(source), os.dup(master)))
        self.pumps.append(Relay(os.dup(master), os.dup(sink), self.stdout))
        return end

    def follow_window_size(self) -> None:
        if self._screens:
            with suppress(termios.error):
                termios.tcsetwinsize(self._screens[1], termios.tcgetwinsize(self._screens[0]))

    def hand_over(self) -> None:
        """Once the job holds its ends, or has failed to start."""
        for fd in set(self.job_ends[1:]):
            os.close(fd)
        for pump in self.pumps:
            pump.start()

    def read(self, pipe: int) -> bool:
        """False at the end of the stream."""
        chunk = os.read(pipe, _PIPE_SIZE)
        if chunk:
            self.pipes[pipe].add(chunk)
        return bool(chunk)

    def release(self, pipe: int) -> None:
        del self.pipes[pipe]
        os.close(pipe)

    def wind_down(self) -> None:
        """Take what is there. An unconfined job may have given a pipe away, so never wait."""
        for pipe in list(self.pipes):
            os.set_blocking(pipe, False)
            with suppress(BlockingIOError):
                while self.read(pipe):
                    pass
            self.release(pipe)
        for pump in self.pumps:
            pump.wind_down()
        if self._screens:
            os.close(self._screens[1])

    def _input(self, source: int) -> int:
        if os.readlink(f"/proc/self/fd/{source}").startswith("pipe:"):
            return source  # so the job takes from it exactly what it reads
        feed = PipeFeed(os.dup(source))
        self.pumps.append(feed)
        return feed.job_end

    def _output(self, capture: Capture, sink: int | None) -> int:
        ours, theirs = os.pipe()
        if sink is None:
            self.pipes[ours] = capture
        else:
            self.pumps.append(Relay(ours, os.dup(sink), capture))
        return theirs
