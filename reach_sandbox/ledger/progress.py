"""How far each schedule has come. It outlives the records of the runs."""

from msgspec import Struct, structs

from reach_sandbox.ledger import rows
from reach_sandbox.ledger.database import Database


class Progress(Struct, frozen=True):
    cadence: str
    seen: int
    """Every slot up to this moment is dealt with."""
    since: float
    """When the schedule was first followed."""
    begun: int | None = None
    """The slot whose run has not been seen to end."""
    succeeded: float | None = None
    alerted: float | None = None


def load(database: Database, workspace: str, name: str) -> Progress | None:
    columns = ", ".join(Progress.__struct_fields__)
    query = f"SELECT {columns} FROM schedules WHERE workspace = ? AND name = ?"
    with database.explained():
        row = database.execute(query, (rows.blob(workspace), name)).fetchone()
    return Progress(*row) if row else None


def save(database: Database, workspace: str, name: str, progress: Progress) -> None:
    values = (rows.blob(workspace), name, *structs.astuple(progress))
    with database.transaction(durable=True):
        database.execute("REPLACE INTO schedules VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
