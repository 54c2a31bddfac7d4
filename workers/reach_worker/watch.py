"""Stays with one job from its start until its last process is dead."""

import errno
import math
import os
import select
import signal
import time

from reach_worker import kernel
from reach_worker.channel import Channel
from reach_worker.messages import Ending, Outcome, Run, Stop, ToCell
from reach_worker.nested import Nested
from reach_worker.sandbox import Sandbox
from reach_worker.streams import Streams
from reach_worker.tree import Tree

_SAMPLE_EVERY = 0.02
_SAMPLE_AT_LEAST_EVERY = 0.25
_SAMPLING_SHARE = 0.02
_SAMPLE_AT_EASE = 0.1
_FASTEST_GROWTH = 16 << 30
"""Bytes of memory a second."""
_FLUSH_AFTER_STOP = 1.0
_UNWATCHED_MS = 2
_FILE_TOO_LARGE = os.strerror(errno.EFBIG).encode()


class Watch:
    def __init__(
        self,
        run: Run,
        tree: Tree,
        streams: Streams,
        sandbox: Sandbox | None,
        channel: Channel[ToCell],
        nested: Nested | None,
    ) -> None:
        self._run, self._tree, self._streams = run, tree, streams
        self._sandbox, self._channel, self._nested = sandbox, channel, nested
        self._ending = Ending.EXITED
        self._deadline = tree.started + run.bounds.timeout
        """When the job is told to stop or, once it has been, killed."""
        self._next_sample = tree.started + _SAMPLE_EVERY
        self._safe_for = 0.0
        """How long the job would need to reach a limit, as of the last sample."""

    def follow(self) -> Outcome:
        """Raises EOFError if the coordinator dies while the job runs."""
        tree, run = self._tree, self._run
        try:
            self._wait()
        finally:
            all_dead = tree.end()
        duration = time.monotonic() - tree.started
        flushed = self._flush()
        outcome = Outcome(
            run.job,
            run.attempt,
            self._ending,
            exit_code=None if tree.status is None else _exit_code(tree.status),
            duration=duration,
            cpu=tree.cpu,
            max_rss=tree.max_rss,
            stdout=self._streams.stdout.finish(run.durable),
            stderr=self._streams.stderr.finish(run.durable),
            retiring=not (all_dead and flushed),
        )
        if self._ending is Ending.EXITED:
            self._explain(outcome)
        return outcome

    def _wait(self) -> None:
        """Until the leaders exit or, after SIGTERM, until every handler has had its time."""
        tree, streams, nested = self._tree, self._streams, self._nested
        leaders = set(map(kernel.pidfd_open, tree.leaders))
        try:
            poller = select.poll()
            for fd in (*leaders, self._channel.fd, *([nested.listener] if nested else [])):
                poller.register(fd, select.POLLIN)
            # A small job ends before its pipes fill, and then wakes us once instead of four times.
            if poller.poll(_UNWATCHED_MS) == [(min(leaders), select.POLLIN)] and len(leaders) == 1:
                return
            for fd in streams.pipes:
                poller.register(fd, select.POLLIN)
            while True:
                pause = min(self._deadline, self._next_sample) - time.monotonic()
                events = dict(poller.poll(max(pause, 0) * 1000))
                for pipe in events.keys() & streams.pipes.keys():
                    if not (events[pipe] & select.POLLIN and streams.read(pipe)):
                        poller.unregister(pipe)
                        streams.release(pipe)
                for leader in events.keys() & leaders:
                    poller.unregister(leader)
                    leaders.remove(leader)
                    os.close(leader)
                if not leaders and (self._ending is Ending.EXITED or not tree.reap()):
                    return
                if self._channel.fd in events:
                    self._obey(self._channel.receive()[0])
                if nested and nested.listener in events:
                    nested.answer()
                while nested and nested.stops:
                    self._obey(nested.stops.pop(0))
                if not self._may_go_on():
                    return
        finally:
            for leader in leaders:
                os.close(leader)

    def _obey(self, message: ToCell) -> None:
        self._stop(Ending.CANCELLED, at_once=not isinstance(message, Stop) or message.at_once)

    def _may_go_on(self) -> bool:
        now = time.monotonic()
        if now >= self._next_sample:
            if not self._tree.reap():
                return False
            self._streams.follow_window_size()
            spent = time.thread_time()
            if limit := self._exceeded():
                self._stop(limit, at_once=True)
            interval = max((time.thread_time() - spent) / _SAMPLING_SHARE, self._safe_for)
            self._next_sample = now + min(max(interval, _SAMPLE_EVERY), _SAMPLE_AT_LEAST_EVERY)
        if now >= self._deadline and self._ending is Ending.EXITED:
            self._stop(Ending.TIMEOUT, at_once=False)
        return now < self._deadline

    def _exceeded(self) -> Ending | None:
        bounds = self._run.bounds
        pids = self._tree.pids()
        if len(pids) > bounds.procs:
            return Ending.PROCS
        self._tree.enclose(pids, bounds)
        room = bounds.memory - (self._sandbox.memory_used() if self._sandbox else 0)
        usage = self._tree.measure(pids, room)
        at_ease = bounds.cpu is None and len(pids) < bounds.procs // 16
        filling = (room - usage.memory) / _FASTEST_GROWTH
        self._safe_for = min(filling, _SAMPLE_AT_EASE) if at_ease else 0.0
        if self._tree.fired:
            return self._tree.fired
        if usage.memory > room:
            return Ending.MEMORY
        return Ending.CPU if bounds.cpu is not None and usage.cpu > bounds.cpu else None

    def _stop(self, ending: Ending, at_once: bool) -> None:
        if self._ending is Ending.EXITED:
            self._ending = ending
            if not at_once:
                self._tree.send(signal.SIGTERM)
                self._tree.send(signal.SIGCONT)
                self._deadline = time.monotonic() + self._run.bounds.grace
        if at_once:
            self._deadline = -math.inf

    def _flush(self) -> bool:
        """Wait for the caller to take the last output. False if we gave up on it."""
        self._streams.wind_down()
        patience = math.inf if self._ending is Ending.EXITED else _FLUSH_AFTER_STOP
        since = time.monotonic()
        for pump in self._streams.pumps:
            pump.join(_SAMPLE_EVERY)
            while pump.is_alive():
                if select.select([self._channel.fd], [], [], 0)[0]:
                    patience = min(patience, _FLUSH_AFTER_STOP)
                if time.monotonic() - since > patience:
                    pump.error = OSError(0, "its reader did not take the rest")
                    return False
                pump.join(_SAMPLE_EVERY)
            pump.close()
        return True

    def _explain(self, outcome: Outcome) -> None:
        """Find the causes that do not look like a stop of ours."""
        if self._tree.fired:
            outcome.ending = self._tree.fired
        elif errors := [pump.error for pump in self._streams.pumps if pump.error]:
            outcome.ending, outcome.detail = Ending.STREAM_FAILED, str(errors[0].strerror)
        elif outcome.exit_code and self._run.bounds.file_size is not None:
            # A program that ignores SIGXFSZ, as Python does, can only say so.
            said = (outcome.stdout if self._run.merge_output else outcome.stderr).data
            if outcome.exit_code == 128 + signal.SIGXFSZ or _FILE_TOO_LARGE in said:
                outcome.ending = Ending.FILE_SIZE


def _exit_code(status: int) -> int:
    code = os.waitstatus_to_exitcode(status)
    return code if code >= 0 else 128 - code
