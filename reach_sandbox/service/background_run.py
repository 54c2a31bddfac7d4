"""A run on a thread of its own, which wakes the service when it ends."""

import threading
import time

from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.engine import Run
from reach_sandbox.runbooks.presenting import step_label, went_wrong, why
from reach_sandbox.runbooks.record import RunRecord, StepRecord
from reach_sandbox.service.loop import Service


class BackgroundRun:
    def __init__(self, run: Run, service: Service) -> None:
        self.run, self._service = run, service
        run.observe = self._log_trouble
        run.on_wait = lambda obstacle: service.log(f"{run.key}: waiting: {obstacle}")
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
        self._service.wake()

    def _log_trouble(self, step: StepRecord) -> None:
        if went_wrong(step.state):
            self._service.log(f"{self.run.key}: {step_label(step)}: {step.state}", why(step))


def explanation(result: RunRecord | ReachError) -> list[str]:
    reason = result.message if isinstance(result, ReachError) else result.reason
    return [*reason.splitlines(), *result.hint.splitlines()]
