"""A preview takes its key only when it is applied, and gives it back if that is undone."""

from reach_sandbox.ledger import trail
from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.keys import Intent, look_up, take_from_holder
from reach_sandbox.result import Fate


def begin(database: Database, intent: Intent, job: int, approved_by: str | None) -> bool:
    """False if the key is no longer free."""
    request = intent.request
    keyed = request.key is not None
    with database.transaction(durable=True), trail.amending(database, job):
        if look_up(database, intent):
            return False
        database.execute(
            "UPDATE jobs SET preview = ?, approved_by = ?, identity = ?, replaces = ?,"
            " holds_key = ? WHERE id = ?",
            (
                Fate.APPLYING,
                approved_by,
                request.identity(intent.cwd) if keyed else None,
                take_from_holder(database, intent),
                keyed,
                job,
            ),
        )
    return True


def conclude(database: Database, job: int, applied: bool) -> None:
    """Does nothing unless an apply had begun."""
    with database.transaction(durable=True), trail.amending(database, job):
        begun = "SELECT replaces FROM jobs WHERE id = ? AND preview = ?"
        for (replaced,) in database.execute(begun, (job, Fate.APPLYING)).fetchall():
            database.execute(
                "UPDATE jobs SET preview = ?, holds_key = holds_key AND ? WHERE id = ?",
                (Fate.APPLIED if applied else Fate.UNAPPLIED, applied, job),
            )
            if not applied:
                database.execute("UPDATE jobs SET holds_key = 1 WHERE id = ?", (replaced,))
