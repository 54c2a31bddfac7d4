"""Takes readings, each on a thread of its own: asking a dead file server never returns."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from reach_sandbox.display import suggestion
from reach_sandbox.errors import ReachError
from reach_sandbox.readings.gauges import GAUGES, Sample
from reach_sandbox.readings.reading import Reading
from reach_sandbox.units import parse_duration

SHORTEST_WINDOW, LONGEST_WINDOW = 0.1, 3600
RATE_WINDOW = 1.0
PATIENCE = 5.0
MAX_WATCHED = 256
_SAMPLES = 20
_DIGITS = 9
"""Beyond them is noise, by which 80 would come out as 79.99999999999999."""
_LINGER = 12
"""An average goes on being sampled for this many windows, so that the next ask need not wait."""
_LOOK_EVERY = 0.05


class Wish(NamedTuple):
    gauge: str
    path: str | None = None
    window: float = 0.0

    @classmethod
    def of(cls, gauge: str, path: str | None = None, over: str | float | None = None) -> Wish:
        if gauge not in GAUGES:
            raise ReachError(f"unknown reading {gauge[:80]!r}", suggestion(gauge, GAUGES))
        if GAUGES[gauge].of_path and not path:
            raise ReachError(f"{gauge} needs a path", f"write host.{gauge}['/var']")
        if path is not None and not GAUGES[gauge].of_path:
            raise ReachError(f"{gauge} takes no path", "it is of the whole host")
        window = 0.0 if over is None else parse_duration(over)
        if over is not None and not SHORTEST_WINDOW <= window <= LONGEST_WINDOW:
            raise ReachError(f"cannot average over {over}", "a window is from 100ms to 1h")
        return cls(gauge, path, window)

    def __str__(self) -> str:
        return self.gauge if self.path is None else f"{self.gauge}[{self.path!r}]"


class _Watch:
    """The samples of one window. A failure ends it, and the next ask starts afresh."""

    def __init__(self, wish: Wish) -> None:
        self._wish, self._gauge = wish, GAUGES[wish.gauge]
        self._window = wish.window or RATE_WINDOW * self._gauge.needs_time
        self._asked = self._heard = time.monotonic()
        self._pause = self._window / (_SAMPLES if wish.window else 1)
        self._outcome: float | str = ""
        self.ready = threading.Event()
        self.has_ended = False
        threading.Thread(target=self._follow, name="reach-sensor", daemon=True).start()

    @property
    def is_stuck(self) -> bool:
        return not self.has_ended and time.monotonic() > self._heard + self._pause + PATIENCE

    def reading(self, name: str) -> Reading:
        self._asked = now = time.monotonic()
        outcome = f"no answer in {PATIENCE:g}s" if self.is_stuck else self._outcome
        taken = time.time() - (now - self._heard)
        if isinstance(outcome, str):
            return Reading(name, self._gauge.unit, taken, None, outcome or "it was given up")
        return Reading(name, self._gauge.unit, taken, round(outcome, _DIGITS))

    def _follow(self) -> None:
        try:
            self._sample()
        except ReachError as error:
            self._outcome = error.message
        except Exception as error:  # whatever a strange /proc makes psutil raise
            self._outcome = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
        self.has_ended = True
        self.ready.set()

    def _sample(self) -> None:
        arguments = [self._wish.path] if self._gauge.of_path else []
        samples: deque[Sample] = deque()
        while True:
            seen = self._gauge.sample(*arguments)
            self._heard = now = time.monotonic()
            samples.append((now, seen))
            while len(samples) > 1 and samples[1][0] <= now - self._window:
                samples.popleft()
            if samples[0][0] <= now - self._window:
                self._outcome = self._gauge.summary(samples)
                if now >= self._asked + _LINGER * self._wish.window:
                    return
                self.ready.set()
            time.sleep(self._pause)


_watches: dict[Wish, _Watch] = {}
_lock = threading.Lock()


def read(
    wishes: Iterable[Wish], directory: str, given_up: Callable[[], bool] = lambda: False
) -> dict[Wish, Reading]:
    """All at once. It waits for as much of each window as has not been sampled yet."""
    watches = {wish: _watch(wish, directory) for wish in wishes}
    for watch in watches.values():
        while not (watch.ready.wait(_LOOK_EVERY) or watch.is_stuck or given_up()):
            pass
    return {wish: watch.reading(str(wish)) for wish, watch in watches.items()}


def _watch(wish: Wish, directory: str) -> _Watch:
    wish = wish._replace(path=wish.path and os.path.join(directory, wish.path))
    with _lock:
        for ended in [each for each, watch in _watches.items() if watch.has_ended]:
            del _watches[ended]
        if wish not in _watches:
            if len(_watches) >= MAX_WATCHED:
                raise ReachError(f"{MAX_WATCHED} different readings are being taken already")
            _watches[wish] = _Watch(wish)
        return _watches[wish]
