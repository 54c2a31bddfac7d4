"""A host's answer to a sender. It only fills and reads the service's queue, and runs nothing."""

import json
import time
from collections.abc import Callable, Iterable

from reach_sandbox.caller import Caller
from reach_sandbox.errors import ReachError
from reach_sandbox.fleet.members import Member
from reach_sandbox.fleet.messages import LONGEST_LIFE, MAX_GROUP, Message, Order, Reply, key_on_host
from reach_sandbox.ledger import rows
from reach_sandbox.ledger.database import LedgerError
from reach_sandbox.ledger.history import History
from reach_sandbox.ledger.keys import Intent, holder
from reach_sandbox.ledger.owners import recover
from reach_sandbox.request import Request
from reach_sandbox.result import Result, Status
from reach_sandbox.service import submission, waiting

_LARGEST_REPLY = 4 << 20
_THEIRS = """
    FROM json_each(?) AS asked LEFT JOIN jobs
    ON jobs.id = asked.value AND subject = ? AND substr(jobs.key, 1, 6) = CAST('fleet:' AS BLOB)"""


class FleetHost:
    def __init__(
        self, member: Member, history: History, caller_for: Callable[[str], Caller]
    ) -> None:
        self._member, self._history, self._caller_for = member, history, caller_for
        self._database = history.database

    def answer(self, sender: str, message: Message) -> Reply:
        """Raises if it refuses."""
        self._check(message)
        caller, database = self._caller_for(sender), self._database
        self._room = _LARGEST_REPLY
        recover(database)
        with database.transaction(durable=bool(message.orders)):
            if not self._use_up(message.id, message.expires):
                raise ReachError("it is a replay")
            results = [self._fitted(each) for each in self._answer_orders(caller, message)]
        with database.explained():
            results += [self._fitted(self._find(caller, key)) for key in message.keys]
            if message.verb == "cancel":
                query = f"SELECT jobs.id {_THEIRS} WHERE owner IS NOT NULL"
                for (job,) in database.execute(
                    query, (json.dumps(message.jobs), sender)
                ).fetchall():
                    waiting.cancel(self._history, job)
            (unfinished,) = database.execute("SELECT count(*) FROM queue").fetchone()
            ended = self._ended(sender, message.jobs)
        serving = submission.wake_service(database.state) is not None
        about = {"serving": serving, "policy": caller.policy.name, "unfinished": unfinished}
        return Reply(id=message.id, results=tuple(results), ended=ended, **about)

    def _check(self, message: Message) -> None:
        left = message.expires - time.time()
        if message.host != self._member.name:
            raise ReachError(f"it is addressed to {message.host[:80]}")
        if not 0 < left < LONGEST_LIFE:
            problem = "it has expired" if left <= 0 else "it would expire too late"
            raise ReachError(f"{problem}, by the clock of {self._member.name}")
        if max(len(message.orders), len(message.keys)) > MAX_GROUP:
            raise ReachError(f"it has more than {MAX_GROUP} jobs")

    def _use_up(self, name: str, expires: float) -> bool:
        """False if a message with this id has come before."""
        execute = self._database.execute
        execute("DELETE FROM messages WHERE expires < ?", (time.time() - LONGEST_LIFE,))
        return bool(
            execute("INSERT OR IGNORE INTO messages VALUES (?, ?)", (expires, name)).rowcount
        )

    def _answer_orders(self, caller: Caller, message: Message) -> Iterable[Result | None]:
        if message.verb == "submit":
            return (self._take(caller, order) for order in message.orders)
        # Using its id up makes the answer stay true, should that message arrive after all.
        # Of one that has expired, we may have forgotten whether it came.
        name, expires = message.repeats or ("", 0)
        if time.time() < expires and self._use_up(name, expires):
            return [None] * len(message.orders)
        return (self._job_for(caller, order) for order in message.orders)

    def _take(self, caller: Caller, order: Order) -> Result:
        try:
            request = order.request(caller.subject)
            key_file = self._member.path
            return submission.enqueue(self._database, caller, request, key_file, order.repeatable)
        except ReachError as error:
            if isinstance(error, LedgerError):
                raise
            cause, hint = error.message, error.hint
            return Result(command=order.command, status=Status.ERROR, reason=cause, hint=hint)

    def _job_for(self, caller: Caller, order: Order) -> Result | None:
        """None if it was refused, as when its key is another command's: sent again, it says why."""
        try:
            request = order.request(caller.subject)
            intent = Intent(caller, request, caller.directory(request))
        except ReachError:
            return None
        row = None if order.dry_run else holder(self._database, intent)
        if row and row["identity"] == request.identity(intent.cwd):
            return rows.load_result(row, self._database.state)
        return None

    def _find(self, caller: Caller, key: str) -> Result | None:
        request = Request("true", key=key_on_host(caller.subject, key))
        row = holder(self._database, Intent(caller, request, caller.cwd))
        return rows.load_result(row, self._database.state) if row else None

    def _ended(self, sender: str, jobs: tuple[int, ...]) -> dict[str, Result | None]:
        ended: dict[str, Result | None] = {}
        query = f"SELECT asked.value AS number, jobs.* {_THEIRS} WHERE owner IS NULL"
        for row in self._database.execute(query, (json.dumps(jobs), sender)).fetchall():
            if self._room > 0:
                result = rows.load_result(row, self._database.state) if row["id"] else None
                ended[str(row["number"])] = self._fitted(result)
        return ended

    def _fitted(self, result: Result | None) -> Result | None:
        """Once the reply is full, a result is given as unfinished, to be asked for again."""
        if result and result.id and self._room <= 0:
            return Result(id=result.id, command="", status=Status.QUEUED)
        if result:
            self._room -= len(result.stdout_bytes) + len(result.stderr_bytes)
        return result
