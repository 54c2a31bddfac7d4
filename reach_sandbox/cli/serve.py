"""`reach serve`"""

import fcntl
import gc
import os
import termios
from contextlib import suppress
from functools import partial
from typing import Annotated

from filelock import FileLock, Timeout

from reach_sandbox.cli import prompt
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import SessionFlags, with_flags
from reach_sandbox.cli.listener import Listener
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import complain
from reach_sandbox.errors import ReachError
from reach_sandbox.parking import Parking
from reach_sandbox.service.backlog import Backlog
from reach_sandbox.service.loop import Duty, Service
lazy from reach_sandbox.cli.agents import ChoiceFlags, agents_duty
lazy from reach_sandbox.runbooks.engine import Host
lazy from reach_sandbox.service.metrics import Metrics
lazy from reach_sandbox.service.schedules import Schedules


@with_flags
def serve(
    flags: SessionFlags,
    runbooks: Annotated[
        list[str] | None,
        Argument(metavar="[RUNBOOK|DIR]...", help="Run these on their schedules."),
    ] = None,
    agents: Annotated[str | None, Option(metavar="FILE", help="Run these agents too.")] = None,
    metrics: Annotated[
        str | None, Option(metavar="FILE", help="Keep Prometheus metrics in this file.")
    ] = None,
    jobs: Annotated[
        int | None,
        Option("-j", "--jobs", metavar="N", help="Submitted jobs at once. Default: one a core."),
    ] = None,
) -> int:
    """Keep the pool warm, and run submitted jobs and scheduled runbooks.

    The policy, workspace and approval options are those of the runbooks. Every other command
    brings its own.
    """
    here = ambient()
    here.state.create()
    lock = FileLock(f"{here.state.locks}/service", timeout=0, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise ReachError(
            f"a service is running for {here.state.root}", "see: reach status"
        ) from None
    _leave_the_terminal()
    service = Service(here.state, partial(here.caller, flags.policy, flags.workspace), complain)
    try:
        backlog = Backlog(service, jobs)
        service.duties.append(backlog)
        service.duties += _optional_duties(service, flags, runbooks or [], agents, metrics)
        listener = Listener(service, backlog)
    except BaseException:
        service.close()
        raise
    service.duties.insert(0, listener)
    gc.freeze()
    try:
        service.run(f"serving {here.state.socket}")
    finally:
        listener.join()
    return 0


def _optional_duties(
    service: Service,
    flags: SessionFlags,
    runbooks: list[str],
    agents: str | None,
    metrics: str | None,
) -> list[Duty]:
    duties: list[Duty] = []
    if runbooks:
        duties.append(Schedules(service, runbooks, partial(host_for, service, flags)))
    if agents:
        duties.append(agents_duty(service, ChoiceFlags(agents), flags))
    if metrics:
        duties.append(Metrics(service, metrics))
    return duties


def host_for(service: Service, flags: SessionFlags) -> Host:

    life, approver = flags.approval_life(), None
    if life is not None:
        approver = Parking(
            service.coordinator, life, lambda: service.signalled is not None, prompt.announce
        )
    return Host(service.coordinator, service.caller, flags.consent(), approver, life)


def _leave_the_terminal() -> None:
    """After `reach serve &`, a prompt for a client on the same terminal would stop the service.

    Ctrl-C still reaches us, as it goes to a process group.
    """
    if os.getsid(0) != os.getpid():
        with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
            fcntl.ioctl(terminal, termios.TIOCNOTTY)
