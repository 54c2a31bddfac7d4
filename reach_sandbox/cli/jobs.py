"""`reach wait`, `cancel` and `status`"""

import os
import time
from contextlib import closing
from typing import Annotated

from msgspec import to_builtins

from reach_sandbox.cli import client, exits
from reach_sandbox.cli.flags import Json, Workspace
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import complain, copy_output, explain, flush, say, say_json
from reach_sandbox.cli.records import key_space, open_history
from reach_sandbox.control import Query, Unfinished, ask_all
from reach_sandbox.display import shortened, spelled
from reach_sandbox.ledger.history import History
from reach_sandbox.result import UNFINISHED, Result, Status
from reach_sandbox.service import waiting
from reach_sandbox.service.submission import wake_service
from reach_sandbox.state import State
from reach_sandbox.units import format_duration, parse_duration

JobNames = Annotated[list[str], Argument(metavar="ID|KEY...", show_default=False)]


def wait(
    jobs: JobNames,
    timeout: Annotated[
        str | None, Option(metavar="TIME", help="Then exit 75, and leave them running.")
    ] = None,
    workspace: Workspace = None,
    json: Json = False,
) -> int:
    """Wait for jobs, print their output, and exit as the first that failed."""
    deadline = None if timeout is None else time.monotonic() + parse_duration(timeout)
    code = 0
    with closing(open_history()) as history:
        for job in [history.find(name, key_space(workspace)).result.id or 0 for name in jobs]:
            result = waiting.await_result(history, job, deadline)
            if json:
                say_json(result.to_dict())
            elif result.status in UNFINISHED:
                complain(f"job {job} is still {result.status}", f"see: reach status {job}")
            else:
                copy_output(result)
                flush()
                explain(result)
            is_late = result.status in UNFINISHED
            code = code or (exits.TRY_AGAIN if is_late else exits.for_result(result, None))
    return code


def cancel(jobs: JobNames, workspace: Workspace = None, json: Json = False) -> int:
    """Stop jobs, or take them out of the queue. Returns once they have ended."""
    with closing(open_history()) as history:
        found = [_stop(history, name, key_space(workspace)) for name in jobs]
        for job in found:
            _tell(waiting.await_result(history, job), json)
    return 0


def _stop(history: History, name: str, workspace: str) -> int:
    state, query = history.database.state, Query(key=name, workspace=workspace, cancel=True)
    # One that waits for a lock is known to its coordinator alone, until it has ended.
    while history.named(name, workspace) is None and list(ask_all(state, query)):
        time.sleep(0.01)
    job = history.find(name, workspace).result.id or 0
    waiting.cancel(history, job)
    return job


def _tell(result: Result, as_json: bool) -> None:
    if as_json:
        say_json(result.to_dict())
    else:
        say(f"job {result.id} ended as {result.status}: {shortened(spelled(result.command), 100)}")


def status(
    job: Annotated[str | None, Argument(metavar="[ID|KEY]", show_default=False)] = None,
    workspace: Workspace = None,
    json: Json = False,
) -> int:
    """List the jobs that have not ended, and what each is waiting for."""
    with closing(open_history()) as history:
        jobs = waiting.unfinished(history)
        if job is not None:
            where = key_space(workspace)
            jobs = [each for each in jobs if (each.key, each.workspace) == (job, where)] or [
                each for each in jobs if str(each.id) == job.lstrip("0")
            ]
            if not jobs:
                _tell(history.find(job, where).result, json)
        elif not json:
            say(_about_the_service(history.database.state))
    for each in jobs:
        if json:
            say_json(to_builtins(each))
        else:
            say(_line(each))
    return 0


def _about_the_service(state: State) -> str:
    if (pid := wake_service(state)) is None:
        return "no service is running"
    connection, greeting = client.greet(state)
    if connection:
        connection.close()
    if greeting == client.INSTALLATION:
        return f"the service is running (pid {pid})"
    reason = "it runs another installation of reach" if b"\0" in greeting else os.fsdecode(greeting)
    return f"the service (pid {pid}) leaves this shell's commands to it: {reason or 'it is silent'}"


def _line(job: Unfinished) -> str:
    age = format_duration(max(time.time() - job.since, 0))
    obstacle = "" if job.status is Status.RUNNING else f"  (waits for {job.waiting_for})"
    command = shortened(spelled(job.command), 100)
    return f"{job.id or '-':>6}  {job.status:<8} {age:>7}  {command}{obstacle}"
