"""Whether a job may start, and the order that starts it."""

import math
import os
import shlex
import shutil
import time
from functools import cache
from typing import NamedTuple

from msgspec import structs

from reach_sandbox.approval import Approval
from reach_sandbox.concealing import conceal
from reach_sandbox.effects import model
from reach_sandbox.errors import ReachError
from reach_sandbox.job import Job
from reach_sandbox.policy.model import Decision, Risk, Verdict
from reach_sandbox.policy.paths import absolute
from reach_sandbox.pool.environment import environment
from reach_sandbox.pool.placement import place, place_preview
from reach_sandbox.preview import containment
from reach_sandbox.request import Request
from reach_sandbox.result import Status
from reach_worker.messages import Ruling, Run, Stage, Started

_MOST_MENTIONED = 10
_LONGEST_MENTION = 500


class Order(NamedTuple):
    run: Run
    fds: list[int]
    sealed: bool


def judge(job: Job) -> bool:
    """Decide on the job as things stand now. If it may not start, its draft says why."""
    cwd, draft = job.intent.cwd, job.draft
    if flaw := _flaw(job):
        job.end_as(Status.ERROR, flaw)
        return False
    decision = job.decision = job.caller.decide(job.request, cwd)
    draft.verdict, draft.risk, draft.reason = decision.verdict, decision.risk, decision.reason
    if decision.verdict is Verdict.DENY:
        job.end_as(Status.DENIED, decision.reason, _how_to_allow(decision))
    elif decision.names_no_program:
        program = (decision.analysis.argv or ("",))[0]
        job.end_as(Status.NOT_FOUND, f"there is no program named {program}")
    elif job.request.preview and (obstacle := _contain(job, decision)):
        status = Status.NEEDS_APPROVAL if decision.verdict is Verdict.ASK else Status.ERROR
        job.end_as(status, f"it cannot be previewed: {obstacle}", "run it without --preview")
    elif objection := _unapproved(job, decision):
        job.end_as(Status.NEEDS_APPROVAL, objection, _how_to_allow(decision))
    elif job.request.dry_run:
        job.end_as(Status.PLANNED, decision.reason)
    else:
        return True
    return False


def key_conflict(request: Request) -> tuple[str, str]:
    return (
        f"the key {request.key} was used for a different request",
        "a key stands for one command, directory, environment and input: choose another",
    )


def _flaw(job: Job) -> str | None:
    request, cwd = job.request, job.intent.cwd
    if not os.path.isdir(cwd):
        return f"the directory {cwd} does not exist"
    for path in request.needs.write:
        # What is missing is granted as a new file, which a final slash says it is not.
        if path.endswith("/") and not os.path.isdir(absolute(path, cwd, job.caller.home)):
            return f"the directory {path} does not exist: make it first, or grant the one above"
    for name in request.needs.secret:
        if name not in job.caller.environ and name not in request.env:
            return f"the secret {name} is not set"
    return request.flaw


def _contain(job: Job, decision: Decision) -> str | None:
    """Narrow the job to what a preview can take back. Returns why that would not do."""
    case = (job.caller, job.request, decision)
    job.decision, job.withheld = containment.contained(*case), containment.withheld(*case)
    return containment.obstacle(*case)


def _unapproved(job: Job, decision: Decision) -> str | None:
    request = job.request
    if decision.verdict is not Verdict.ASK or request.preview:  # a preview asks when it is applied
        return None
    were_shown = request.approval is not None and request.approval.grant.credentials
    if decision.grant.credentials and not (were_shown or request.needs.credentials):
        # Nobody has seen which keys a yes in advance would hand over, so the job goes without.
        grant = structs.replace(decision.grant, credentials=())
        decision = job.decision = structs.replace(decision, grant=grant)
        job.hint_on_failure = "it ran without your credentials: to give them, add --credentials"
    if job.approval:
        if not job.draft.attempts and time.time() > (job.approval.expires or math.inf):
            return "its approval expired before it could start"
        return job.approval.objection(decision)
    if request.consents_to(decision):
        job.approval = Approval.of(decision, job.caller.subject)
        return None
    ending = "it was not approved" if request.declined else "nobody is here to approve it"
    return f"{decision.reason}, and {ending}"


def _how_to_allow(decision: Decision) -> str:
    """A line for each way."""
    ways = []
    if decision.verdict is Verdict.ASK:
        grant = decision.grant
        flags = ["--yes-critical" if decision.risk is Risk.CRITICAL else "--yes"]
        flags += ["--unconfined"] * grant.unconfined
        flags += ["--credentials"] * (bool(grant.credentials) and not grant.unconfined)
        flags += [f"--secret {name}" for name in grant.secret]
        ways.append(f"to allow it once: {' '.join(flags)}")
    ways += [f"always: {rule}" for rule in decision.hint.splitlines()]
    return "\n".join(filter(None, [*ways, decision.advice]))


def rule_on(job: Job, started: Started) -> Ruling:
    """On a program that a running job is about to start."""
    judge, path = job.caller.judge, os.fsdecode(started.path)
    if not judge.could_stop(os.path.basename(path)):
        return Ruling(allowed=True, always=True)
    argv = (path, *map(os.fsdecode, started.argv[1:]))
    approved = job.decision.rules if job.decision and (job.approval or job.view) else ()
    try:
        objection = judge.objection_to_nested(argv, os.fsdecode(started.cwd), approved)
    except Exception as error:
        objection = f"it could not be judged: {error}"
    if objection and len(job.stopped_inside) < _MOST_MENTIONED:
        line = conceal(shlex.join((os.path.basename(path), *argv[1:])), job.secrets)
        job.stopped_inside[f"stopped `{line[:_LONGEST_MENTION]}`: {objection}"] = None
    return Ruling(allowed=not objection, always=False)


def order(job: Job, output_folder: str, no_namespaces: str) -> Order:
    """For a job that `judge` has just let pass."""
    assert job.decision is not None and job.draft.id is not None
    request, decision = job.request, job.decision
    case = (job.caller, decision, job.bounds, no_namespaces)
    placement = place_preview(*case, str(job.view.folder)) if job.view else place(*case)
    job.draft.isolation = placement.isolation
    executable, argv = decision.analysis.executable, decision.analysis.argv
    if not (executable and argv):
        executable, argv = _bash(), ("bash", "--norc", "-c", "--", str(request.command))
    fds = [*(request.sinks or ()), *(job.locks.fds if job.locks else ()), *request.keeps]
    if job.view:
        fds.append(job.view.lock)  # nobody sweeps its folder while the job lives
    if request.input:
        fds.insert(0, request.input.fd)
        if request.input.digest:
            os.lseek(request.input.fd, 0, os.SEEK_SET)
    keyed = request.key is not None
    # Streamed output has reached its reader. Only a replay would need a second copy.
    spooled = keyed or not request.sinks
    # One pipe keeps the order of `2>&1`, unless the streams must be told apart later.
    apart = keyed or request.retry.stderr is not None
    cwd = os.fsencode(job.intent.cwd)
    direct = placement.understood and not request.terminal
    env = environment(job.caller, request, decision.grant, cwd, placement.cache)
    filed = map(os.fsencode, request.secret_files)
    secret_files = {name + b"_FILE": env.pop(name) for name in filed if name in env}
    run = Run(
        job=job.draft.id,
        attempt=job.draft.attempts + 1,
        executable=os.fsencode(executable),
        argv=list(map(os.fsencode, argv)),
        stages=list(map(_encoded, decision.analysis.stages)) if direct else [],
        env=env,
        cwd=cwd,
        umask=job.caller.umask,
        confinement=placement.confinement,
        only=list(map(os.fsencode, placement.only)),
        create=[(os.fsencode(path), mode) for path, mode in placement.create],
        export=list(map(os.fsencode, placement.export)),
        bounds=job.bounds,
        spool=os.fsencode(f"{output_folder}/{job.draft.id}") if spooled else None,
        durable=keyed,
        own_session=not direct,
        terminal=request.terminal,
        secrets=list(map(os.fsencode, job.secrets)),
        secret_files=secret_files,
        has_input=request.input is not None,
        has_sinks=request.sinks is not None,
        merge_output=bool(request.sinks and not apart and os.path.sameopenfile(*request.sinks)),
    )
    return Order(run, fds, placement.sealed)


def _encoded(stage: model.Stage) -> Stage:
    redirects = [
        (fd, target if isinstance(target, int) else os.fsencode(target), flags)
        for fd, target, flags in stage.redirects
    ]
    return Stage(os.fsencode(stage.executable), list(map(os.fsencode, stage.argv)), redirects)


@cache
def _bash() -> str:
    """Never from the caller's PATH, which may lead into the workspace."""
    places = f"{os.defpath}:/usr/local/bin:/run/current-system/sw/bin"
    if found := shutil.which("bash", path=places):
        return found
    raise ReachError("a shell line needs bash, which is not installed", "install it, or use `--`")
