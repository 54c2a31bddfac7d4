"""How many jobs may run at once."""

import math
import os
import time

import psutil

_TIGHT, _CRITICAL = 0.10, 0.05
_LOOK_EVERY = 0.25


def default_width() -> int:
    return len(os.sched_getaffinity(0))


class Width:
    """Half the jobs when under a tenth of memory is available, and one under a twentieth."""

    def __init__(self, most: int) -> None:
        self.most = self._allowed = most
        self._looked = -math.inf

    @property
    def is_narrowed(self) -> bool:
        return self._allowed < self.most

    def now(self) -> int:
        if self.most > 1 and (now := time.monotonic()) > self._looked + _LOOK_EVERY:
            self._looked = now
            memory = psutil.virtual_memory()
            share = memory.available / memory.total
            self._allowed = 1 if share < _CRITICAL else self.most // (2 if share < _TIGHT else 1)
        return self._allowed
