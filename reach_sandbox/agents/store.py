"""The agents' side of the ledger. A mailbox is the turns that have not begun."""

import json
import time
from collections.abc import Iterator
from typing import Any

from msgspec import convert, to_builtins

from reach_sandbox.agents.record import Message, Outcome, Standing, Turn
from reach_sandbox.errors import ReachError
from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.rows import blob
from reach_sandbox.state import State

MAX_MAIL = 1000
MAX_VISITS = 3
MAX_PRIORITY = 10**9
_KEPT = 100
"""Turns of each agent with each outcome, so that good ones never crowd out the bad."""

_OF_AGENT = "config = :config AND agent = :agent"
_IN_STATE = f"FROM turns WHERE {_OF_AGENT} AND outcome = :outcome"
_SAVE_TURN = (
    "REPLACE INTO turns VALUES (:id, :config, :agent, :outcome, :priority, :event, :record)"
)
_PRUNE = f"DELETE {_IN_STATE} AND id <= (SELECT id {_IN_STATE} ORDER BY id DESC LIMIT {_KEPT}, 1)"
_NEXT = f"SELECT id, record {_IN_STATE} AND (event OR :letters) ORDER BY priority DESC, id LIMIT 1"


class Store:
    """For one thread at a time. Whoever writes opens a transaction on `database`."""

    def __init__(self, state: State, identity: str) -> None:
        self.database, self._config = Database(state), blob(identity)

    def close(self) -> None:
        self.database.close()

    def standing(self, agent: str) -> Standing:
        return convert(self._kept("standing", agent), Standing)

    def memory(self, agent: str) -> dict[str, Any]:
        return self._kept("memory", agent)

    def keep(self, agent: str, column: str, value: object) -> None:
        statement = f"""
            INSERT INTO agents (config, agent, {column}) VALUES (:config, :agent, :value)
            ON CONFLICT DO UPDATE SET {column} = :value"""
        self._query(statement, agent=agent, value=json.dumps(to_builtins(value)))

    def save(self, turn: Turn) -> None:
        message = turn.message or Message()
        record, where = (
            json.dumps(to_builtins(turn)),
            {"agent": turn.agent, "outcome": turn.outcome},
        )
        columns = {"id": turn.id, "priority": message.priority, "event": bool(message.event)}
        self._query(_SAVE_TURN, **where, **columns, record=record)
        turn.id = turn.id or self._query("SELECT last_insert_rowid()")[0][0]
        if turn.ended:
            self._query(_PRUNE, **where)

    def post(self, agent: str, message: Message) -> Turn:
        """One that cannot be delivered is recorded as dropped."""
        turn = Turn(agent=agent, message=message, arrived=time.time())
        try:
            self.check_delivery(agent, message)
        except ReachError as error:
            turn.end_as(Outcome.DROPPED, error.message, error.hint)
            turn.ended = turn.arrived
        self.save(turn)
        return turn

    def check_delivery(self, agent: str, message: Message) -> None:
        if abs(message.priority) > MAX_PRIORITY:
            raise ReachError(f"a priority is at most {MAX_PRIORITY:,} either way")
        if message.path.count(agent) >= MAX_VISITS:
            raise ReachError(f"a loop was cut off: {' -> '.join([*message.path, agent])}")
        if self.waiting(agent) >= MAX_MAIL:
            raise ReachError(f"the mailbox of {agent} is full, with {MAX_MAIL} messages")

    def waiting(self, agent: str) -> int:
        return int(self._query(f"SELECT count(*) {_IN_STATE}", agent=agent, outcome="queued")[0][0])

    def next_mail(self, agent: str, letters: bool) -> Turn | None:
        """Without `letters`, only an event."""
        return next(self._turns(_NEXT, agent=agent, outcome="queued", letters=letters), None)

    def in_progress(self, agent: str) -> Turn | None:
        query = f"SELECT id, record {_IN_STATE}"
        return next(self._turns(query, agent=agent, outcome="processing"), None)

    def unfinished(self) -> dict[tuple[str, str], int]:
        """By agent and outcome, the newest turn."""
        query = """
            SELECT agent, outcome, max(id) FROM turns
            WHERE config = :config AND outcome IN ('queued', 'processing') GROUP BY 1, 2"""
        return {(agent, outcome): newest for agent, outcome, newest in self._query(query)}

    def latest(self, agent: str | None, count: int) -> list[Turn]:
        query = """
            SELECT id, record FROM turns WHERE config = :config AND coalesce(:agent = agent, 1)
            ORDER BY id DESC LIMIT :count"""
        return list(self._turns(query, agent=agent, count=count))[::-1]

    def _kept(self, column: str, agent: str) -> dict[str, Any]:
        found = self._query(f"SELECT {column} FROM agents WHERE {_OF_AGENT}", agent=agent)
        return json.loads(found[0][0]) if found else {}

    def _turns(self, query: str, **values: object) -> Iterator[Turn]:
        for number, record in self._query(query, **values):
            yield convert({**json.loads(record), "id": number}, Turn)

    def _query(self, query: str, **values: object) -> list[Any]:
        with self.database.explained():
            return self.database.execute(query, {"config": self._config, **values}).fetchall()
