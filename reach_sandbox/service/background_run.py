"""A run on a thread of its own, which wakes the service when it ends."""

import threading
import time
from collections.abc import Callable

from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.engine import Run
from reach_sandbox.runbooks.record import RunRecord


class BackgroundRun:
    def __init__(self, run: Run, wake: Callable[[], None]) -> None:
        self.run, self._wake = run, wake
        self.result: RunRecord | ReachError | None = None
        self.ended: float | None = None
        threading.Thread(target=self._execute, name=run.key, daemon=True).start()

    def _execute(self) -> None:
        try:
            self.result = self.run.execute()
        except ReachError as error:
            self.result = error
        except Exception as error:  # one runbook must not silence the other schedules
            self.result = ReachError(f"{type(error).__name__}: {error}")
        self.ended = time.time()
        self._wake()
