"""What becomes of a ledger that stays in use after someone has changed it."""

import sqlite3
from contextlib import closing

from reach_sandbox import Reach


def run_two_then(world, statements):
    with Reach() as reach:
        reach.map(["true"] * 2)
    with closing(sqlite3.connect(world.state / "ledger.db")) as database:
        database.executescript(statements)


def test_gc_does_not_close_the_gap_of_a_job_removed_with_its_link(world):
    run_two_then(world, "")
    run_two_then(
        world,
        "DELETE FROM jobs WHERE id = (SELECT job FROM trail WHERE seq = 4);"
        "DELETE FROM trail WHERE seq = 4",
    )
    run_two_then(world, "")
    assert b"removed 5 jobs" in world.reach("gc", "--older-than", "0s").stdout
    assert b"was removed\ndamaged: 0 records" in world.reach("log", "--verify").stdout


def test_the_log_says_that_a_record_is_damaged(world):
    run_two_then(world, "UPDATE jobs SET command = 'rm' WHERE id = 2")
    done = world.reach("log")
    assert done.returncode == 125 and b"true" in done.stdout
    assert b"a record seems damaged" in done.stderr and b"reach log --verify" in done.stderr
