"""Raises the alarm for a schedule whose last success is too old."""

from math import inf

from reach_sandbox.errors import ReachError
from reach_sandbox.ledger.progress import Progress
from reach_sandbox.runbooks.alert import Alert
from reach_sandbox.runbooks.course import Trouble
from reach_sandbox.runbooks.host import Host
from reach_sandbox.runbooks.model import Runbook
from reach_sandbox.runbooks.presenting import went_wrong
from reach_sandbox.runbooks.record import Outcome, RunRecord
from reach_sandbox.service.background_run import BackgroundRun, explanation
from reach_sandbox.service.loop import Service
from reach_sandbox.slots import slot_name
from reach_sandbox.units import format_duration


def stale_at(progress: Progress, alert_after: float | None) -> float:
    return _fresh_since(progress) + (alert_after or inf)


def alert_due(progress: Progress, alert_after: float | None) -> float:
    return max(_fresh_since(progress), progress.alerted or 0) + (alert_after or inf)


def raise_alert(
    service: Service, host: Host, runbook: Runbook, progress: Progress, now: float
) -> BackgroundRun | None:
    assert runbook.schedule
    reason = f"no success for {format_duration(now - _fresh_since(progress))}"
    service.log(f"{runbook.name}: ALERT: {reason}")
    if not runbook.on_failure:
        return None
    key, trouble = f"{runbook.name}@stale-{slot_name(now)}", Trouble("", "stale", reason)
    return BackgroundRun(Alert(host, runbook, runbook.schedule.params, key, trouble), service)


def report_alert(service: Service, key: str, result: RunRecord | ReachError) -> None:
    if (
        isinstance(result, RunRecord)
        and result.outcome is Outcome.FAILED
        and not any(went_wrong(step.state) for step in result.steps)
    ):
        service.log(f"{key}: the alert was sent")
    else:
        service.log(f"{key}: the alert was not sent", *explanation(result))


def _fresh_since(progress: Progress) -> float:
    return max(progress.since, progress.succeeded or 0)
