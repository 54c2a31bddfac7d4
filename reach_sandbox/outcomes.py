"""Puts a worker's outcome into a result's words."""

import os
import shlex
from collections.abc import Collection

from reach_sandbox.result import Result, Status
from reach_sandbox.units import format_size
from reach_worker.messages import Bounds, Ending, Outcome

_STATUS = {
    Ending.TIMEOUT: Status.TIMEOUT,
    Ending.CPU: Status.LIMIT,
    Ending.MEMORY: Status.LIMIT,
    Ending.PROCS: Status.LIMIT,
    Ending.FILE_SIZE: Status.LIMIT,
    Ending.CANCELLED: Status.CANCELLED,
    Ending.STREAM_FAILED: Status.FAILED,
    Ending.UNTIDY: Status.FAILED,
}
_NEVER_STARTED = {
    Ending.NOT_FOUND: Status.NOT_FOUND,
    Ending.ERROR: Status.ERROR,
    Ending.NO_NAMESPACES: Status.ERROR,
}
_LIMIT_NAMES = {
    Ending.TIMEOUT: "time",
    Ending.CPU: "CPU time",
    Ending.MEMORY: "memory",
    Ending.PROCS: "process",
    Ending.FILE_SIZE: "file size",
}

UNKNOWN_HINT = "look at what it did, then: reach resolve {id} --as ok|failed|not-run"


def fill(result: Result, outcome: Outcome, bounds: Bounds | None = None) -> None:
    ending, stdout, stderr = outcome.ending, outcome.stdout, outcome.stderr
    if ending in _NEVER_STARTED:
        result.status, result.reason = _NEVER_STARTED[ending], outcome.detail
        return
    result.exit_code = outcome.exit_code
    result.attempts = outcome.attempt
    result.stdout_bytes, result.stderr_bytes = stdout.data, stderr.data
    result.truncated = stdout.size > len(stdout.data) or stderr.size > len(stderr.data)
    result.stdout_path = os.fsdecode(stdout.path) if stdout.path else None
    result.stderr_path = os.fsdecode(stderr.path) if stderr.path else None
    result.duration_s, result.cpu_s = round(outcome.duration, 6), round(outcome.cpu, 6)
    result.max_rss = outcome.max_rss
    result.limit = None
    result.started = tuple(shlex.join(os.fsdecode(each).split("\0")) for each in outcome.started)
    if (unlisted := outcome.started_count - len(outcome.started)) > 0:
        result.started += (f"(and {unlisted} more)",)
    if outcome.refused_hosts:
        flags = " ".join(f"--net {host}" for host in outcome.refused_hosts)
        result.hint = f"the sandbox kept it from a host; to ask for that: {flags}"
    if ending is Ending.EXITED:
        result.status = Status.FAILED if outcome.exit_code else Status.OK
        return
    result.status = _STATUS[ending]
    if ending in _LIMIT_NAMES:
        result.limit = ending.value
        result.reason = f"went over the {_LIMIT_NAMES[ending]} limit{_amount(ending, bounds)}"
    elif ending is Ending.CANCELLED:
        result.reason = "stopped on request"
    elif ending is Ending.UNTIDY:
        result.reason = outcome.detail
    else:
        result.reason = f"its input or output was cut off: {outcome.detail}"


def mention_stopped(result: Result, stopped: Collection[str]) -> None:
    """A job may shrug off a command that was stopped. It has still not done what it meant to."""
    if stopped and result.status in (Status.OK, Status.FAILED):
        result.status, result.reason = Status.FAILED, "a command that it started was stopped"
    result.hint = "\n".join(filter(None, [*stopped, result.hint]))


def mark_unknown(result: Result, cause: str) -> None:
    result.status, result.exit_code = Status.UNKNOWN, None
    result.attempts += 1
    result.reason = f"{cause}, so nobody knows how far the job got"
    result.hint = UNKNOWN_HINT.format(id=result.id)


def _amount(ending: Ending, bounds: Bounds | None) -> str:
    if bounds is None:
        return ""
    value = getattr(bounds, ending.value)
    if ending in (Ending.MEMORY, Ending.FILE_SIZE):
        return f" of {format_size(value)}"
    return f" of {value:g}" + ("" if ending is Ending.PROCS else "s")
