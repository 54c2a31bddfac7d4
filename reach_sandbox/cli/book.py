"""`reach book run`, `resume` and `list`"""

import os
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from reach_sandbox.cli import exits
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import Json, SessionFlags, Workspace, with_flags
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import complain, say, say_json
from reach_sandbox.errors import ReachError
from reach_sandbox.request import IfBusy
from reach_sandbox.runbooks.record import Outcome, RunRecord
lazy from reach_sandbox.cli.book_view import StepView
lazy from reach_sandbox.cli.session import open_session
lazy from reach_sandbox.questions import Answer, Question
lazy from reach_sandbox.runbooks.engine import Host, Run
lazy from reach_sandbox.runbooks.load import load_runbook
lazy from reach_sandbox.runbooks.store import latest_runs

File = Annotated[str, Argument(metavar="FILE", help="The runbook.")]
Params = Annotated[list[str] | None, Argument(metavar="[NAME=VALUE]...", show_default=False)]

_EXITS = {
    Outcome.FINISHED: 0,
    Outcome.ROLLBACK_FAILED: 2,
    Outcome.BUSY: 75,
    Outcome.UNKNOWN: exits.OUR_ERROR,
    Outcome.REFUSED: 126,
}
_RESUMABLE = (Outcome.UNKNOWN, Outcome.INTERRUPTED, Outcome.ROLLBACK_FAILED)


@dataclass(frozen=True)
class BookFlags(SessionFlags):
    jobs: Annotated[
        int | None, Option("-j", "--jobs", metavar="N", help="At once. Default: one for each core.")
    ] = None
    if_busy: Annotated[IfBusy, Option(help="When its lock or its key is taken.")] = "wait"


@with_flags
def run(
    flags: BookFlags,
    file: File,
    params: Params = None,
    key: Annotated[
        str | None, Option("--key", metavar="KEY", help="Run at most once under this name.")
    ] = None,
) -> int:
    """Run a runbook, and roll it back if a step fails."""
    return _execute(flags, lambda host: Run(host, load_runbook(file), assignments(params), key))


@with_flags
def resume(
    flags: BookFlags,
    key: Annotated[str, Argument(metavar="KEY")],
    params: Params = None,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Run an undo again that has failed.")
    ] = False,
) -> int:
    """Go on with a run from where it was cut off."""

    def make(host: Host) -> Run:
        resumed = Run.resume(host, key, given_params=assignments(params))
        resumed.retry_failed = retry_failed
        return resumed

    return _execute(flags, make)


def list_runs(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Of one runbook.")] = None,
    count: Annotated[int, Option("-n", metavar="N", min=1, max=10**6, help="How many.")] = 20,
    workspace: Workspace = None,
    json: Json = False,
) -> int:
    """List the latest runs in this workspace, with their keys."""
    for record in reversed(
        latest_runs(ambient().state, name, os.path.realpath(workspace or "."), count)
    ):
        if json:
            say_json(record.to_dict())
        else:
            began = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(record.began))
            say(f"{began}  {record.outcome:<15}  {record.key}  {record.reason}".rstrip())
    return 0


def assignments(words: list[str] | None) -> dict[str, str]:
    given: dict[str, str] = {}
    for word in words or ():
        name, assigned, value = word.partition("=")
        if not assigned:
            raise ReachError(f"{word[:80]!r} sets no parameter", "write NAME=VALUE")
        if name in given:
            raise ReachError(f"the parameter {name[:80]} is given twice")
        given[name] = value
    return given


def _execute(flags: BookFlags, make: Callable[[Host], Run]) -> int:

    with open_session(flags, flags.jobs) as session, session.approver() as approver:

        def ask(question: Question) -> Answer | bool:
            assert approver is not None
            with view.paused():
                return approver(question)

        host = Host(
            session.coordinator,
            session.caller,
            flags.consent(),
            ask if approver else None,
            session.approval_life,
            flags.jobs,
        )
        started = make(host)
        started.if_busy = flags.if_busy
        started.on_wait = lambda obstacle: complain(f"waiting: {obstacle}")
        session.on_stop = started.stop
        session.catch_signals()
        with StepView(started.runbook) as view:
            started.observe = None if flags.json else view.observe
            record = started.execute()
            if not flags.json:
                view.summary(record)
    if flags.json:
        say_json(record.to_dict())
    else:
        _say_what_next(record)
    if session.signalled and record.outcome not in (Outcome.FINISHED, Outcome.ROLLBACK_FAILED):
        return 128 + session.signalled
    return _EXITS.get(record.outcome, exits.NOT_ALL_WELL)


def _say_what_next(record: RunRecord) -> None:
    if record.outcome in _RESUMABLE:
        again = " --retry-failed" * (record.outcome is Outcome.ROLLBACK_FAILED)
        say(f"  to go on: reach book resume {shlex.quote(record.key)}{again}")
