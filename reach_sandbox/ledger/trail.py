"""The hash chain over finished records. Each change to one adds a link, in its transaction."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from hashlib import sha256
from typing import NamedTuple

from msgspec import msgpack

from reach_sandbox.ledger.database import Database

# All but `holds_key`, which a later job changes.
SEALED = """
    id, created, owner, subject, workspace, cwd, command, asked, batch, key, identity, replaces,
    policy, verdict, risk, decision, approved_by, isolation, status, reason, hint, exit_code,
    limit_hit, attempts, duration_s, cpu_s, max_rss, truncated, stdout_file, stderr_file, started,
    stdout, stderr, preview, began"""
LATEST_SEAL = (
    "SELECT content FROM trail WHERE job = jobs.id AND event = 'sealed' ORDER BY seq DESC LIMIT 1"
)
LISTED = "id IN (SELECT value FROM json_each(?))"


class Event(StrEnum):
    SEALED = "sealed"
    """`content` is the digest of the job's record."""
    REMOVED = "removed"
    """By gc, which has come as far as `job`. `content` lists the jobs, as JSON."""
    PRUNED = "pruned"
    """gc has dropped the chain's beginning. `content` is the hash of the last link dropped."""


class Link(NamedTuple):
    seq: int
    at: float
    event: str
    job: int
    content: bytes
    hash: bytes

    @property
    def anchor(self) -> str:
        return f"{self.seq}:{self.hash.hex()}"


def digest(values: Sequence[object]) -> bytes:
    return sha256(msgpack.encode(values)).digest()


def append(database: Database, entries: Iterable[tuple[Event, int, bytes]]) -> None:
    last = last_link(database)
    seq, head = (last.seq, last.hash) if last else (0, b"")
    links, now = [], time.time()
    for event, job, content in entries:
        seq += 1
        head = digest((head, seq, now, event, job, content))
        links.append((seq, now, event, job, content, head))
    database.connection.executemany("INSERT INTO trail VALUES (?, ?, ?, ?, ?, ?)", links)


def seal(database: Database, jobs: Sequence[int]) -> None:
    if jobs:
        found = database.execute(f"SELECT {SEALED} FROM jobs WHERE {LISTED}", (json.dumps(jobs),))
        append(database, ((Event.SEALED, row[0], digest(tuple(row))) for row in found))


def intact(database: Database, condition: str, values: Sequence[object]) -> list[int]:
    """Of the jobs that meet the condition, those that still match their seal."""
    query = f"SELECT ({LATEST_SEAL}), {SEALED} FROM jobs WHERE {condition}"
    found = database.execute(query, values)
    return [record[0] for sealed, *record in found if sealed == digest(record)]


@contextmanager
def amending(database: Database, job: int) -> Iterator[None]:
    """Around a change to a finished record. One that was tampered with gets no new seal."""
    sound = intact(database, "id = ?", (job,))
    yield
    if not intact(database, "id = ?", (job,)):
        seal(database, sound)


def links(database: Database, most: int = -1) -> Iterator[Link]:
    return map(Link._make, database.execute("SELECT * FROM trail ORDER BY seq LIMIT ?", (most,)))


def broken_links(database: Database) -> Iterator[int]:
    previous = beginning(database)
    for link in links(database):
        if link.hash != digest((previous, *link[:-1])):
            yield link.seq
        previous = link.hash


def last_link(database: Database) -> Link | None:
    row = database.execute("SELECT * FROM trail ORDER BY seq DESC LIMIT 1").fetchone()
    return Link._make(row) if row else None


def beginning(database: Database) -> bytes:
    """The hash that the first link follows."""
    query = "SELECT content FROM trail WHERE event = 'pruned' ORDER BY seq DESC LIMIT 1"
    return next((content for (content,) in database.execute(query)), b"")


def collected_upto(database: Database, event: Event = Event.PRUNED) -> int:
    """How far gc has come. Each job beyond what it has pruned is in the chain, or unfinished."""
    query = "SELECT coalesce(max(CAST(job AS INTEGER)), 0) FROM trail WHERE event = ?"
    return int(database.execute(query, (event,)).fetchone()[0])


def removed_by_gc(database: Database) -> set[int]:
    query = """
        SELECT value FROM trail, json_each(CAST(content AS TEXT))
        WHERE event = 'removed' AND json_valid(CAST(content AS TEXT))"""
    return {job for (job,) in database.execute(query)}
