"""Finds the records that were edited, added or removed behind reach's back."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reach_sandbox.errors import ReachError
from reach_sandbox.ledger import trail
from reach_sandbox.ledger.database import Database


class Damage(NamedTuple):
    job: int | None
    problem: str


class Verified(NamedTuple):
    records: int
    head: str | None
    """Kept elsewhere, it lets a later check notice a chain that was cut short or made anew."""
    damage: list[Damage]


def verify(database: Database, anchor: str | None = None) -> Verified:
    if anchor is not None and not re.fullmatch(r"[0-9]{1,18}:[0-9a-f]{64}", anchor):
        raise ReachError(f"{anchor!r} is not an anchor", "give the head that --verify printed")
    with database.snapshot():
        damage = [
            Damage(None, f"link {seq} of the chain was edited, or the one before it removed")
            for seq in trail.broken_links(database)
        ]
        if anchor is not None and (problem := _anchor_problem(database, anchor)):
            damage.append(Damage(None, problem))
        damage += [*_altered(database), *_missing(database)]
        (records,) = database.execute("SELECT count(*) FROM jobs").fetchone()
        last = trail.last_link(database)
    return Verified(records, last.anchor if last and not damage else None, damage)


def _anchor_problem(database: Database, anchor: str) -> str:
    number, _, text = anchor.partition(":")
    seq, wanted = int(number), bytes.fromhex(text)
    found = database.execute("SELECT 1 FROM trail WHERE seq = ? AND hash = ?", (seq, wanted))
    if found.fetchone() or wanted == trail.beginning(database):
        return ""
    if any(seq < first.seq for first in trail.links(database, most=1)):
        return "the anchor is older than all that gc has kept, so it vouches for nothing"
    return "the anchor is not in the chain, which was cut short or made anew"


def _altered(database: Database) -> Iterator[Damage]:
    unfinished = "owner IN (SELECT name FROM owners) OR id IN (SELECT job FROM queue)"
    query = f"SELECT {unfinished}, ({trail.LATEST_SEAL}), {trail.SEALED}"
    for is_unfinished, sealed, *record in database.execute(f"{query} FROM jobs"):
        if sealed is None and not is_unfinished:
            yield Damage(
                record[0], f"job {record[0]} has no seal: it was added, or its link removed"
            )
        elif sealed is not None and sealed != trail.digest(record):
            yield Damage(record[0], f"job {record[0]} was edited")


def _missing(database: Database) -> Iterator[Damage]:
    """A sealed job that gc did not remove, or a gap in the ids that gc has not come to."""
    orphans = "SELECT job FROM trail WHERE event = 'sealed' AND job NOT IN (SELECT id FROM jobs)"
    gone = {job for (job,) in database.execute(orphans)} - trail.removed_by_gc(database)
    yield from (Damage(job, f"job {job} was removed") for job in sorted(gone))
    last = trail.collected_upto(database)
    known = """
        SELECT id FROM jobs WHERE id > ?1
        UNION SELECT job FROM trail WHERE job > ?1 AND typeof(job) = 'integer'
        UNION SELECT seq + 1 FROM sqlite_sequence WHERE name = 'jobs' ORDER BY 1"""
    for (job,) in database.execute(known, (last,)):
        if job > last + 1:
            which = (
                f"job {job - 1} was" if job == last + 2 else f"jobs {last + 1} to {job - 1} were"
            )
            yield Damage(last + 1, f"{which} removed")
        last = job
