"""Who goes next."""

from collections import deque
from collections.abc import Iterator
from itertools import count

FAIR_TURN = 8
"""One turn in this many goes to whoever has waited longest, so no priority starves."""


class PriorityQueue[T]:
    """Highest priority first, and in order of arrival within one."""

    def __init__(self) -> None:
        self._lanes: dict[int, deque[tuple[int, T]]] = {}
        self._arrivals = count()
        self._turns = count(1)

    def __bool__(self) -> bool:
        return bool(self._lanes)

    def __iter__(self) -> Iterator[T]:
        for priority in sorted(self._lanes, reverse=True):
            yield from (item for _, item in self._lanes[priority])

    def push(self, item: T, priority: int) -> None:
        self._lanes.setdefault(priority, deque()).append((next(self._arrivals), item))

    def pop(self) -> T:
        lanes = self._lanes
        if len(lanes) > 1 and next(self._turns) % FAIR_TURN == 0:
            priority = min(lanes, key=lambda each: lanes[each][0][0])
        else:
            priority = max(lanes)
        _, item = lanes[priority].popleft()
        if not lanes[priority]:
            del lanes[priority]
        return item
