"""A run or a batch as one page: its outcome, and a bar for each command."""

import heapq
import time
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from reach_sandbox.display import shortened, spelled
from reach_sandbox.ledger.history import History
from reach_sandbox.result import Status
from reach_sandbox.runbooks.presenting import end_of_stderr, step_label, tone, went_wrong, why
from reach_sandbox.runbooks.record import Phase, RunRecord, StepRecord
from reach_sandbox.runbooks.timeline_axis import Axis, Span
from reach_sandbox.runbooks.timeline_batch import Batch
from reach_sandbox.units import format_duration, format_size
lazy from reach_sandbox.pages import render

_MOST_ROWS, _SLOWEST = 1000, 100
_MOST_OPENED = 5
_SECTIONS = {Phase.STEP: "", Phase.UNDO: "Rollback", Phase.ON_FAILURE: "On failure"}

Facts = list[tuple[str, str]]


class Bar(NamedTuple):
    state: str
    span: Span | None
    job: int | None
    step: StepRecord | None = None

    @property
    def seconds(self) -> float:
        return self.span[1] - self.span[0] if self.span else 0


class Timeline(NamedTuple):
    title: str
    outcome: str
    reason: str
    counts: dict[str, int]
    facts: Facts
    bars: list[Bar]


class _Detail(NamedTuple):
    label: str
    facts: Facts
    stderr: list[str]


def of_run(run: RunRecord) -> Timeline:
    bars = [Bar(each.state, _span(each), max(each.jobs, default=None), each) for each in run.steps]
    facts = _facts(
        ("key", run.key),
        *_circumstances(run.workspace, run.began, run.ended),
        *(("parameter", f"{name}={value}") for name, value in run.params.items()),
        ("next", run.hint),
    )
    counts = Counter(str(step.state) for step in run.steps if step.phase is Phase.STEP)
    reason = shortened(run.reason)
    return Timeline(f"Runbook {run.name}", run.outcome, reason, counts, facts, bars)


def of_batch(batch: Batch) -> Timeline:
    bars = [Bar(each.status, each.span if each.ran else None, each.id) for each in batch.jobs]
    ended = None if batch.outcome == "running" else batch.ended
    facts = _facts(
        *_circumstances(batch.workspace, batch.started, ended),
        ("earlier tries", len(batch.tries) - len(batch.jobs)),
    )
    return Timeline(f"Batch {batch.name}", batch.outcome, "", batch.counts, facts, bars)


def page(timeline: Timeline, history: History) -> str:

    spans = [bar.span for bar in timeline.bars if bar.span]
    axis, rows = Axis(spans), _rows(timeline.bars)
    return render(
        "runbooks/timeline.html",
        timeline=timeline,
        axis=axis,
        load=axis.load(spans),
        rows=[(section, bar, _detail(bar, history)) for section, bar in rows],
        opened=[at for at, (_, bar) in enumerate(rows) if went_wrong(bar.state)][:_MOST_OPENED],
        tone=tone,
        duration=format_duration,
    )


def _rows(bars: list[Bar]) -> list[tuple[str, Bar]]:
    """Each under its heading."""
    if len(bars) <= _MOST_ROWS:
        return [(_SECTIONS[bar.step.phase] if bar.step else "", bar) for bar in bars]
    wrong = [bar for bar in bars if went_wrong(bar.state)][: _MOST_ROWS - _SLOWEST]
    others = (bar for bar in bars if not went_wrong(bar.state))
    slowest = heapq.nlargest(_SLOWEST, others, key=lambda bar: bar.seconds)
    return [("What went wrong", bar) for bar in wrong] + [("The slowest", bar) for bar in slowest]


def _span(step: StepRecord) -> Span | None:
    if not step.began or step.state in (Status.SKIPPED, Status.QUEUED):
        return None
    end = time.time() if step.state is Status.RUNNING else step.ended or step.began
    return step.began, max(end, step.began)  # the clock may have been set back


def _detail(bar: Bar, history: History) -> _Detail:
    record = history.get(bar.job) if bar.job else None
    result, step = record and record.result, bar.step
    command = step.command if step else spelled(result.command) if result else ""
    stderr = end_of_stderr(history, bar.job) if bar.job and went_wrong(bar.state) else []
    # The reason of a job that simply exited is only why it was allowed.
    reason = result.reason if result and bar.state not in (Status.OK, Status.FAILED) else ""
    facts = _facts(
        ("command", command),
        ("reason", why(step, stderr) if step else reason),
        ("started", bar.span and _moment(bar.span[0])),
        ("job", ", ".join(map(str, step.jobs)) if step else bar.job),
    )
    if record and result:
        facts += _facts(
            ("exit code", result.exit_code),
            ("approved by", record.approved_by),
            ("CPU", result.cpu_s and format_duration(result.cpu_s)),
            ("memory", result.max_rss and format_size(result.max_rss)),
        )
    return _Detail(step_label(step) if step else shortened(command, 100), facts, stderr)


def _circumstances(workspace: str, began: float, ended: float | None) -> Iterable[tuple[str, str]]:
    took = format_duration(ended - began) if ended else ""
    return ("workspace", workspace), ("started", _moment(began)), ("took", took)


def _facts(*pairs: tuple[str, object]) -> Facts:
    return [(name, shortened(str(value))) for name, value in pairs if value]


def _moment(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time).astimezone().isoformat(" ", "milliseconds")
