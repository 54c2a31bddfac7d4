"""Puts a job in the queue that outlives the service."""

import json
from collections.abc import Mapping, MutableMapping
from contextlib import closing
from typing import NamedTuple

import msgspec
from msgspec import Struct, structs

from reach_sandbox import admission, parking, sockets
from reach_sandbox.caller import Caller
from reach_sandbox.errors import ReachError
from reach_sandbox.job import Job
from reach_sandbox.ledger import approvals, intents, queue, rows
from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.keys import Intent, Taken, holder, look_up
from reach_sandbox.pool.environment import is_inherited
from reach_sandbox.pool.lane import Lane
from reach_sandbox.questions import Question
from reach_sandbox.request import Request
from reach_sandbox.result import Result, Status
from reach_sandbox.state import State

MAX_INPUT = 64 << 20
_ENQUEUE = "INSERT INTO queue VALUES (?, ?, ?, ?, ?)"
_SETTINGS = ("HOME", "XDG_CACHE_HOME", "CARGO_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")


class Origin(Struct, frozen=True):
    """Enough to make the caller again, with its policy as that is by then."""

    policy: str | None
    workspace: str | None
    cwd: str
    umask: int
    environ: tuple[tuple[str, str], ...] | None
    """None for the service's own, from which a fleet's job takes the secrets that it names."""
    subject: str | None = None
    hidden: tuple[str, ...] = ()

    def caller(self, state: State, own: Mapping[str, str]) -> Caller:
        environ = own if self.environ is None else dict(self.environ)
        place = (self.policy, self.workspace, state, environ, self.cwd, self.umask)
        return Caller(*place, subject=self.subject, hidden=self.hidden)


class Submission(Struct, frozen=True):
    request: Request
    origin: Origin

    def encode(self) -> str:
        return json.dumps(msgspec.to_builtins(self))

    @classmethod
    def decode(cls, stored: str) -> Submission:
        return msgspec.convert(json.loads(stored), cls)


Vault = MutableMapping[int, tuple[str, bytes | None]]
"""The service's memory, for the submissions that hold a secret and so stay off the disk."""


class Receipt(NamedTuple):
    result: Result
    """Queued, or refused, or what its key already stands for."""
    approval: str | None = None
    """The name of the question that holds it back."""


def submit(
    database: Database,
    caller: Caller,
    request: Request,
    data: bytes | None = None,
    question: Question | None = None,
    vault: Vault | None = None,
) -> Receipt:
    """With a `question`, the request's approval counts only once somebody has said yes to that."""
    job = Job(caller, request, Lane(1), lambda *_: None)
    may_start = admission.judge(job)
    with database.transaction(durable=True):
        if earlier := _earlier(database, job.intent):
            return Receipt(earlier)
        job.draft.id = intents.insert(database, job.intent, queue.QUEUE, takes_key=may_start)
        job.conceal()
        if not may_start:
            if job.decision:
                database.execute(*rows.store_decision(job.draft, job.decision, None, job.secrets))
            queue.conclude(database, job.draft)
            return Receipt(job.draft)
        _store(database, job, data, vault)
        name = None
        if question and request.approval:
            expires = request.approval.expires or 0
            name = approvals.park(database, parking.encode(question), expires, job=job.draft.id)
    wake_service(database.state)
    return Receipt(job.draft, name)


def enqueue(
    database: Database, caller: Caller, request: Request, key_file: str, restarts: bool
) -> Result:
    """For a fleet, in its transaction. Only the service judges it, when its turn comes.

    If it `restarts`, it goes back into the queue when it is cut off.
    """
    intent = Intent(caller, request, caller.directory(request))
    if earlier := _earlier(database, intent):
        return earlier
    number = intents.insert(database, intent, queue.QUEUE, takes_key=not request.dry_run)
    place = (caller.named_policy, caller.workspace, caller.cwd, caller.umask)
    origin = Origin(*place, None, caller.subject, (key_file,))
    stored = Submission(structs.replace(request, ticket=number), origin).encode()
    database.execute(_ENQUEUE, (number, request.priority, restarts, stored, None))
    return Result(id=number, command="", status=Status.QUEUED)


def wake_service(state: State) -> int | None:
    """Returns its process id, if one is running."""
    if connection := sockets.connect(state.socket, 0):
        with closing(connection):
            return sockets.peer(connection)
    return None


def _earlier(database: Database, intent: Intent) -> Result | None:
    found = None if intent.request.dry_run else look_up(database, intent)
    if found is Taken.BY_ANOTHER_REQUEST:
        raise ReachError(*admission.key_conflict(intent.request))
    if found and (row := holder(database, intent)):
        return structs.replace(rows.load_result(row, database.state), replayed=True)
    return None


def _store(database: Database, job: Job, data: bytes | None, vault: Vault | None) -> None:
    request = structs.replace(job.request, input=None, approval=job.approval, ticket=job.draft.id)
    stored: tuple[str | None, bytes | None]
    stored = whole = Submission(request, _origin(job)).encode(), data
    if job.secrets:
        if vault is None:
            raise ReachError(
                "a secret is never written to disk, so only a running service can queue this job",
                "`reach status` says whether one serves this shell",
            )
        vault[job.draft.id or 0], stored = whole, (None, None)
    values = (job.draft.id, request.priority, request.repeatable, *stored)
    database.execute(_ENQUEUE, values)


def _origin(job: Job) -> Origin:
    """Of the environment, only what the job gets or what steers its sandbox."""
    assert job.decision is not None
    caller, grant = job.caller, job.decision.grant
    wanted = {*_SETTINGS, *grant.env, *grant.secret, *grant.credentials}
    environ = tuple(
        pair for pair in caller.environ.items() if pair[0] in wanted or is_inherited(pair[0])
    )
    return Origin(caller.named_policy, caller.workspace, caller.cwd, caller.umask, environ)
