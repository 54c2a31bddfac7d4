"""Does what an agent is for: its class, its command or its runbook."""

from msgspec import structs

from reach_sandbox.agents.conversation import Conversation
from reach_sandbox.agents.desk import Desk
from reach_sandbox.agents.protocol import parse_data
from reach_sandbox.agents.record import Outcome
from reach_sandbox.errors import ReachError
from reach_sandbox.request import Request
from reach_sandbox.result import RAN, Result, Status
from reach_sandbox.runbooks import record
from reach_sandbox.runbooks.actions import why
from reach_sandbox.runbooks.calls import request_of
from reach_sandbox.runbooks.engine import Run
from reach_sandbox.runbooks.model import Runbook
from reach_sandbox.runbooks.store import find_run

_LONGEST_STATE = 4096
_OF_A_JOB = {
    Status.OK: Outcome.EXECUTED,
    Status.TIMEOUT: Outcome.TIMEOUT,
    Status.UNKNOWN: Outcome.UNKNOWN,
    Status.DENIED: Outcome.REFUSED,
    Status.NEEDS_APPROVAL: Outcome.REFUSED,
}
_OF_A_RUN = {
    record.Outcome.FINISHED: Outcome.EXECUTED,
    record.Outcome.REFUSED: Outcome.REFUSED,
    record.Outcome.UNKNOWN: Outcome.UNKNOWN,
    record.Outcome.INTERRUPTED: Outcome.PROCESSING,  # so that the next start resumes it
}


def do_work(desk: Desk, may_execute: bool) -> None:
    agent = desk.agent
    if isinstance(agent.work, Runbook):
        params = {name: each.value(desk.scope()) for name, each in agent.params.items()}
        _follow(desk, Run(desk.host, agent.work, params, f"{agent.name}@{desk.turn.id}"))
        return
    request = request_of(agent.work, desk.scope(), None)
    desk.begin()
    if agent.code:
        _converse(desk, request, may_execute)
    else:
        _command(desk, request)


def resume_run(desk: Desk) -> bool:
    """False if the turn had not begun one."""
    host, key = desk.host, desk.turn.run
    found = key and find_run(host.coordinator.state, host.caller.key_space, key)
    if not found or found.outcome in record.NEVER_STARTED:
        return False
    _follow(desk, Run.resume(host, found.key))
    return True


def _follow(desk: Desk, run: Run) -> None:
    turn = desk.turn
    run.held, run.keeps, turn.run = desk.agent.locks, desk.keeps, run.key
    desk.begin()
    desk.track(run)
    ended = run.execute()
    desk.has_acted = ended.outcome not in record.NEVER_STARTED
    turn.state = turn.result = {"key": ended.key, "outcome": str(ended.outcome)}
    turn.end_as(_OF_A_RUN.get(ended.outcome, Outcome.FAILED), ended.reason, ended.hint)


def _command(desk: Desk, request: Request) -> None:
    turn, result = desk.turn, desk.result_of(desk.submit(request))
    desk.has_acted = result.status in RAN
    _end_with(desk, result)
    if result.ok and desk.agent.capture == "json":
        if result.truncated:
            raise ReachError("its output is too long to be its state")
        turn.state = parse_data(result.stdout_bytes)
    elif result.ok and len(result.stdout) <= _LONGEST_STATE:
        turn.state = {"stdout": result.stdout.rstrip("\n")}
    elif result.ok:
        turn.state = {}


def _converse(desk: Desk, request: Request, may_execute: bool) -> None:
    conversation, turn = Conversation(desk, may_execute), desk.turn
    result = conversation.hold(request)
    _end_with(desk, structs.replace(result, stdout_bytes=b"", truncated=False))
    if (ending := conversation.ending) and (result.ok or desk.stopping.is_set()):
        turn.end_as(Outcome(ending.outcome), ending.reason, ending.hint)
        turn.result = ending.result
    elif conversation.has_hung:
        reason = f"it had not decided after {desk.agent.probe_timeout:g}s"
        turn.end_as(Outcome.TIMEOUT, reason, "if it needs longer, raise its probe_timeout")
    elif conversation.overflowed:
        turn.end_as(Outcome.FAILED, "its process said too much at once")
    elif result.ok:
        turn.end_as(Outcome.FAILED, "its process left before the turn was over")


def _end_with(desk: Desk, result: Result) -> None:
    desk.main_result = result
    desk.turn.end_as(_OF_A_JOB.get(result.status, Outcome.FAILED), why(result), result.hint)
