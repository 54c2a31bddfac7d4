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

MOST_ROWS = 600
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

    @property
    def section(self) -> str:
        return _SECTIONS[self.step.phase] if self.step else ""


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
    from reach_sandbox.pages import render

    spans = [bar.span for bar in timeline.bars if bar.span]
    axis, bars = Axis(spans), _notable(timeline.bars)
    return render(
        "runbooks/timeline.html",
        timeline=timeline,
        axis=axis,
        load=axis.load(spans),
        rows=[(bar, _detail(bar, history)) for bar in bars],
        opened=[index for index, bar in enumerate(bars) if went_wrong(bar.state)][:_MOST_OPENED],
        tone=tone,
        duration=format_duration,
    )


def _notable(bars: list[Bar]) -> list[Bar]:
    """In their order. If they do not all fit, what went wrong, and then the slowest."""
    places = range(len(bars))
    chosen = heapq.nlargest(
        MOST_ROWS, places, key=lambda at: (went_wrong(bars[at].state), bars[at].seconds)
    )
    return [bars[at] for at in sorted(chosen)]


def _span(step: StepRecord) -> Span | None:
    if not step.began or step.state in (Status.SKIPPED, Status.QUEUED):
        return None
    end = time.time() if step.state is Status.RUNNING else step.ended or step.began
    return step.began, max(end, step.began)  # the clock may have been set back


def _detail(bar: Bar, history: History) -> _Detail:
    record = history.get(bar.job) if bar.job else None
    result, step = record and record.result, bar.step
    command = step.command if step else spelled(result.command) if result else ""
    facts = _facts(
        ("command", command),
        ("reason", why(step) if step else result and result.reason),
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
    stderr = end_of_stderr(history, bar.job) if bar.job and went_wrong(bar.state) else []
    return _Detail(step_label(step) if step else shortened(command, 100), facts, stderr)


def _circumstances(workspace: str, began: float, ended: float | None) -> Iterable[tuple[str, str]]:
    took = format_duration(ended - began) if ended else ""
    return ("workspace", workspace), ("started", _moment(began)), ("took", took)


def _facts(*pairs: tuple[str, object]) -> Facts:
    return [(name, shortened(str(value))) for name, value in pairs if value]


def _moment(unix_time: float) -> str:
    return datetime.fromtimestamp(unix_time).astimezone().isoformat(" ", "milliseconds")
