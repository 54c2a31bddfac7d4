"""What a model has noted in a workspace. It is text for later prompts, and grants nothing."""

import time
from collections.abc import Iterable
from contextlib import closing

from reach_sandbox.errors import ReachError
from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.rows import blob
from reach_sandbox.llm.tools import printable
from reach_sandbox.slots import slot_name
from reach_sandbox.state import State

MAX_NOTES, LONGEST_NOTE = 50, 500
_ALL = "FROM notes WHERE workspace = ?1"


class Memory:
    def __init__(self, state: State, workspace: str) -> None:
        self._state, self._workspace = state, blob(workspace)

    def recall(self) -> list[str]:
        """The newest last."""
        with closing(Database(self._state)) as database, database.explained():
            rows = database.execute(f"SELECT at, note {_ALL} ORDER BY id", (self._workspace,))
            return [f"[{slot_name(at)}] {note}" for at, note in rows]

    def keep(self, notes: Iterable[str]) -> None:
        """Each is `TOPIC: TEXT`, and replaces the earlier one on its topic."""
        with closing(Database(self._state)) as database, database.transaction(durable=True):
            for note in (" ".join(printable(each).split()) for each in notes):
                if len(note) > LONGEST_NOTE:
                    raise ReachError(f"a note has at most {LONGEST_NOTE} characters")
                values = (
                    self._workspace,
                    note.partition(":")[0].strip().lower(),
                    time.time(),
                    note,
                )
                database.execute("REPLACE INTO notes VALUES (NULL, ?, ?, ?, ?)", values)
            newest = f"SELECT id {_ALL} ORDER BY id DESC LIMIT {MAX_NOTES}"
            database.execute(f"DELETE {_ALL} AND id NOT IN ({newest})", (self._workspace,))

    def forget(self) -> None:
        with closing(Database(self._state)) as database, database.transaction(durable=True):
            database.execute(f"DELETE {_ALL}", (self._workspace,))
