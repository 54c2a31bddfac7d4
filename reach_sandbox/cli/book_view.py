"""Shows a run's steps on standard error: live on a terminal, and else a line for each."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, suppress

from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.live_lines import Line, LiveLines
from reach_sandbox.cli.printing import say
from reach_sandbox.display import shortened
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger.history import History
from reach_sandbox.result import UNFINISHED, Status
from reach_sandbox.runbooks.model import Runbook
from reach_sandbox.runbooks.presenting import end_of_stderr, step_label, tone, went_wrong, why
from reach_sandbox.runbooks.record import Outcome, Phase, RunRecord, StepRecord
from reach_sandbox.state import State
from reach_sandbox.units import format_duration

_BAR = 20
_MOST_ACTIVE = 20
_INDENT = " " * 10
_WIDEST_NAME = 30


class StepView:
    """A step that has ended scrolls away, so the cost and the height do not grow with the run."""

    def __init__(self, runbook: Runbook) -> None:
        self._runbook, self._state = runbook, ambient().state
        self._width = max(len(step.id) + len("undo ") * bool(step.undo) for step in runbook.steps)
        self._lock = threading.Lock()
        self._active: dict[tuple[str, str, str | None], StepRecord] = {}
        self._ended: set[str] = set()
        self._phase = Phase.STEP
        self._began = time.monotonic()
        self._screen = LiveLines(self._footer)

    def __enter__(self) -> StepView:
        self._screen.open()
        return self

    def __exit__(self, *_: object) -> None:
        self._screen.close()

    def paused(self) -> AbstractContextManager[None]:
        return self._screen.paused()

    def observe(self, step: StepRecord) -> None:
        place = (step.id, step.slot, step.item)
        with self._lock:
            self._phase = step.phase
            if step.state in UNFINISHED:
                self._active[place] = step
                return
            self._active.pop(place, None)
            if step.phase is Phase.STEP:
                self._ended.add(step.id)
        self._screen.add(*step_lines(step, self._width, self._state))

    def summary(self, run: RunRecord) -> None:
        self._screen.close()
        for line in summary_lines(run):
            say(line)

    def _footer(self, room: int) -> list[Line]:
        with self._lock:
            active = list(self._active.values())
            done = len(self._ended) - len(self._ended & {step.id for step in active})
        if not (active or done):
            return []  # until it starts, a run may say what it waits for
        shown = active[: min(room - 1, _MOST_ACTIVE)]
        total = len(self._runbook.steps)
        parts = [
            f"[{'#' * (_BAR * done // total):-<{_BAR}}] {done}/{total}",
            format_duration(time.monotonic() - self._began),
            "rolling back" if self._phase is Phase.UNDO else "",
            f"{len(active) - len(shown)} more running" if len(active) > len(shown) else "",
            self._runbook.name,
        ]
        lines = [_headline(step, self._width) for step in shown]
        return [*lines, Line("  ".join(filter(None, parts)))]


def step_lines(step: StepRecord, width: int, state: State) -> Iterator[Line]:
    yield _headline(step, width)
    if not went_wrong(step.state):
        return
    stderr: list[str] = []
    if step.jobs:
        with suppress(ReachError), closing(History(state)) as history:
            stderr = end_of_stderr(history, step.jobs[-1])
    yield from (Line(_INDENT + line) for line in why(step, stderr).splitlines())
    yield from (Line(f"{_INDENT}| {line}") for line in stderr)


def summary_lines(run: RunRecord) -> Iterator[str]:
    counts = Counter(step.state for step in run.steps if step.phase is Phase.STEP)
    tally = ", ".join(f"{count} {state}" for state, count in counts.most_common())
    took = format_duration(run.ended - run.began) if run.ended else ""
    notes = "; ".join(filter(None, (tally, took, "recorded earlier" if run.replayed else "")))
    outcome = run.outcome.replace("_", " ")
    yield f"{run.name} {outcome}{f' ({notes})' if notes else ''}, key {run.key}"
    if run.outcome is not Outcome.FINISHED:
        yield from (f"  {line}" for line in (*run.reason.splitlines(), *run.hint.splitlines()))


def _headline(step: StepRecord, width: int) -> Line:
    took = ""
    if step.began and step.state is Status.RUNNING:
        took = format_duration(time.time() - step.began)
    elif step.began and step.ended and step.state is not Status.SKIPPED:
        took = format_duration(step.ended - step.began)
    note = "" if went_wrong(step.state) else why(step)
    rest = "  ".join(filter(None, (shortened(step.command, 200), note and f"# {note}")))
    text = f"{step_label(step):<{min(width, _WIDEST_NAME)}} {took:>6}  {rest}".rstrip()
    return Line(text, f"{step.state:<9} ", tone(step.state), clipped=not went_wrong(step.state))
