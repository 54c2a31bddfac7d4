"""Exit codes."""

import signal

from reach_sandbox.policy.model import Verdict
from reach_sandbox.result import Result, Status

NOT_ALL_WELL = 1
TRY_AGAIN = 75
OUR_ERROR = 125
REFUSED = 126
INTERRUPTED = 128 + signal.SIGINT
READER_LEFT = 128 + signal.SIGPIPE

FOR_VERDICT = {Verdict.ALLOW: 0, Verdict.ASK: 10, Verdict.DENY: 20}
_FOR_STATUS = {
    Status.OK: 0,
    Status.PLANNED: 0,
    Status.BUSY: TRY_AGAIN,
    Status.TIMEOUT: 124,
    Status.DENIED: REFUSED,
    Status.NEEDS_APPROVAL: REFUSED,
    Status.NOT_FOUND: 127,
}


def for_result(result: Result, signalled: int | None) -> int:
    if result.status in _FOR_STATUS:
        return _FOR_STATUS[result.status]
    if result.status in (Status.FAILED, Status.LIMIT):
        return result.exit_code or OUR_ERROR
    if result.status in (Status.CANCELLED, Status.SKIPPED):
        # A handler that exits 0 has cleaned up. It has not done the job.
        return result.exit_code or 128 + (signalled or signal.SIGTERM)
    return OUR_ERROR
