"""The ledger as an audit trail."""

import sqlite3
import time
from contextlib import closing

import pytest

from gates import Gate, kill_while_running
from reach_sandbox import Reach
from reach_sandbox.ledger import garbage
from reach_sandbox.ledger.history import History
from reach_sandbox.ledger.verification import verify
from reach_sandbox.state import State


@pytest.fixture
def ledger(world):
    """Six jobs: the even ones hold a key, and the last was refused."""
    with Reach() as reach:
        for number in range(1, 6):
            reach.run(f"echo {number}", key=None if number % 2 else f"k{number}")
        reach.run("rm decoy")
    return world


def tamper(world, statements):
    with closing(sqlite3.connect(world.state / "ledger.db")) as database:
        database.executescript(statements)


def verified(world, anchor=None):
    with closing(History(State(world.state))) as history:
        return verify(history.database, anchor)


def problems(world, anchor=None):
    return "; ".join(each.problem for each in verified(world, anchor).damage)


def collect(world):
    return garbage.collect(State(world.state), 0, 1 << 30)


@pytest.mark.parametrize("gc_afterwards", [False, True])
@pytest.mark.parametrize(
    ("statements", "problem"),
    [
        ("UPDATE jobs SET approved_by = 'ops' WHERE id = 3", "job 3 was edited"),
        ("UPDATE jobs SET stdout = x'00' WHERE id = 2", "job 2 was edited"),
        ("DELETE FROM jobs WHERE id = 3", "job 3 was removed"),
        ("DELETE FROM jobs WHERE id = 6; DELETE FROM trail WHERE job = 6", "job 6 was removed"),
        ("DELETE FROM jobs WHERE id = 1; DELETE FROM trail WHERE job = 1", "link 2 of the chain"),
        ("UPDATE trail SET at = 'noon', event = 'removed' WHERE seq = 4", "link 4 of the chain"),
        ("DELETE FROM trail WHERE job = 6", "job 6 has no seal"),
        ("UPDATE trail SET job = 'x' WHERE seq = 3", "link 3 of the chain"),
        (
            "UPDATE jobs SET owner = 'x', subject = 'ann' WHERE id = 3;"
            "INSERT INTO owners VALUES ('x', '', 0)",
            "job 3 was edited",
        ),
    ],
)
def test_tampering_is_found_and_gc_does_not_hide_it(ledger, statements, problem, gc_afterwards):
    assert not problems(ledger)
    tamper(ledger, statements)
    if gc_afterwards:
        collect(ledger)
    assert problem in problems(ledger)


def test_the_chain_survives_gc_which_shortens_it(ledger, monkeypatch):
    monkeypatch.setattr(garbage, "_STEP", 10)
    for _ in range(3):
        with Reach() as reach:
            reach.map(["true"] * 30)
        assert collect(ledger).removed >= 30
        assert verified(ledger).records == 2 and not problems(ledger)
    with closing(sqlite3.connect(ledger.state / "ledger.db")) as database:
        assert database.execute("SELECT count(*) FROM trail").fetchone()[0] < 15
    tamper(ledger, "DELETE FROM jobs WHERE id = 2; UPDATE jobs SET status = 'failed'")
    assert problems(ledger) == "job 4 was edited; job 2 was removed"


def test_an_anchor_outlives_a_gc_of_older_jobs_and_exposes_a_chain_cut_short(ledger):
    with closing(History(State(ledger.state))) as history:
        between = history.get(4).created.timestamp()
    head = verified(ledger).head
    assert garbage.collect(State(ledger.state), time.time() - between, 1 << 30).removed
    assert not problems(ledger, head)

    with Reach() as reach:
        last = reach.run("true").id
    head = verified(ledger).head
    tamper(
        ledger,
        f"DELETE FROM jobs WHERE id = {last}; DELETE FROM trail WHERE job = {last};"
        "UPDATE sqlite_sequence SET seq = seq - 1",
    )
    assert not problems(ledger)
    assert "cut short" in problems(ledger, head)


def test_crashes_resolutions_previews_and_running_jobs_leave_it_intact(world):
    kill_while_running(world, Gate(world, "crash"))
    assert world.reach("resolve", "1", "--as", "ok").returncode == 0
    gate = Gate(world)
    with Reach("confined") as reach:
        assert world.reach("run", "--preview", "--yes", "--", "touch", "made").returncode in (
            0,
            125,
        )
        reach.submit(gate.line)
        gate.wait_for()
        done = world.reach("log", "--verify")
        gate.open()
    assert done.returncode == 0 and done.stdout.startswith(b"intact: 3 records\nhead: ")
    tamper(world, "UPDATE jobs SET status = 'unknown' WHERE id = 1")
    world.reach("resolve", "1", "--as", "failed")
    done = world.reach("log", "--verify")
    assert done.returncode == 1 and b"job 1 was edited" in done.stdout


def test_the_log_says_who_approved_what_and_is_filtered(ledger):
    ledger.write("decoy", "")
    with Reach() as reach:
        reach.run(["rm", "-f", "decoy"], yes=True, env={"API_TOKEN": "hunter2hunter2"})

    def ids(*flags):
        return [each["id"] for each in ledger.results("log", *flags)]

    (approved,) = ledger.results("log", "--approved", "--since", "1h", "--match", "rm -f")
    assert approved["approved_by"] == approved["subject"]
    assert approved["decision"]["grant"]["write"] == [str(ledger.workspace)]
    assert approved["env"] == ["API_TOKEN"] and "hunter2" not in str(approved)
    assert ids("--verdict", "ask", "--digest", approved["policy"][:8], "--workspace", ".") == [6, 7]
    assert ids("--until", "2020-01-01") == ids("--user", "someone-else") == []
    assert ledger.reach("log", "--since", "soon").returncode == 125
