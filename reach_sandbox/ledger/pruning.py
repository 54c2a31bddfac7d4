"""Drops the beginning of the hash chain, once gc has been through the jobs that it seals."""

from reach_sandbox.ledger import trail
from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.trail import Event, Link
from reach_sandbox.ledger.verification import verify


def prune(database: Database, upto: int, step: int) -> None:
    """A seal that still counts moves to the end as it is. A damaged chain stays, as evidence."""
    if not upto or verify(database).damage:
        return
    with database.snapshot():
        (end,) = database.execute("SELECT coalesce(max(seq), 0) FROM trail").fetchone()
        removed = trail.removed_by_gc(database)
        reached = max(trail.collected_upto(database, one) for one in (Event.REMOVED, Event.PRUNED))
    while True:
        with database.transaction(durable=True):
            old = _droppable(database, upto, end, step)
            if not old:
                return
            moved = [
                (Event.SEALED, link.job, link.content)
                for link in old
                if link.event == Event.SEALED
                and link.job not in removed
                and not _is_superseded(database, link)
            ]
            trail.append(database, [*moved, (Event.PRUNED, reached, old[-1].hash)])
            database.execute("DELETE FROM trail WHERE seq <= ?", (old[-1].seq,))


def _droppable(database: Database, upto: int, end: int, most: int) -> list[Link]:
    first = list(trail.links(database, most))
    for position, link in enumerate(first):
        if link.seq > end or (link.event == Event.SEALED and link.job > upto):
            return first[:position]
    return first


def _is_superseded(database: Database, link: Link) -> bool:
    later = "SELECT 1 FROM trail WHERE job = ? AND seq > ? AND event = 'sealed'"
    return bool(database.execute(later, (link.job, link.seq)).fetchone())
