"""One caller's share of a coordinator, so that no caller waits for another's jobs."""

from collections import deque

from reach_sandbox.errors import ReachError
from reach_sandbox.pool.queue import PriorityQueue
from reach_sandbox.pool.width import Width, default_width

MAX_WORKERS = 256


class Lane[T]:
    def __init__(self, workers: int | None) -> None:
        most = min(default_width(), MAX_WORKERS) if workers is None else workers
        if not 1 <= most <= MAX_WORKERS:
            raise ReachError(f"the number of workers must be from 1 to {MAX_WORKERS}")
        self.width = Width(most)
        self.queue: PriorityQueue[T] = PriorityQueue()
        self.resumed: deque[T] = deque()
        """They have had their turn in the queue already."""
        self.running = 0
        self.stopping = False

    @property
    def has_waiting(self) -> bool:
        return bool(self.resumed or self.queue)

    def next(self) -> T | None:
        """Whose turn it is, if there is room."""
        if not self.has_waiting or self.running >= self.width.now():
            return None
        return self.resumed.popleft() if self.resumed else self.queue.pop()
