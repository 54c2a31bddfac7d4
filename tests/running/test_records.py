"""`reach log`, `show`, `resolve` and `gc`, and the ledger's file."""

import sqlite3
import stat
from contextlib import closing

from gates import Gate, kill_while_running, lines
from reach_sandbox import Reach


def disk_used(world):
    return sum(path.stat().st_size for path in world.state.rglob("*") if path.is_file())


def test_the_log_has_every_decision_and_result_and_can_be_filtered(world):
    with Reach() as reach:
        for command in ("echo hi", "rm decoy", "cat ~/.ssh/id_rsa"):
            reach.run(command)
        reach.map(["false"], name="n")
    log = world.results("log")
    assert [(each["status"], each["decision"]["verdict"]) for each in log] == [
        ("ok", "allow"),
        ("needs_approval", "ask"),
        ("denied", "deny"),
        ("failed", "allow"),
    ]
    assert world.results("log", "-n", "1", "--status", "ok", "--status", "denied") == [log[2]]
    assert world.results("log", "--name", "n") == [log[3]]


def test_show_finds_a_job_by_id_or_key_and_its_output_cannot_steer_the_terminal(world):
    with Reach() as reach:
        job = reach.run(["echo", "\x1b[2Jhi"], key="greeting").id
    assert world.results("show", str(job))[0]["stdout"] == "\x1b[2Jhi\n"
    shown = world.reach("show", "greeting").stdout
    assert b"\\x1b[2Jhi" in shown and b"\x1b" not in shown
    assert world.reach("show", "other").returncode == 125


def test_only_an_unknown_job_can_be_resolved(world):
    with Reach() as reach:
        reach.run("true", key="k")
        assert world.reach("resolve", "k", "--as", "not-run").returncode == 125
        assert reach.run("true", key="k").replayed


def test_gc_bounds_the_disk_while_keys_stay_used(world):
    world.write("page", "x" * 3000)
    small = [f"cat page; echo {n} >> effects" for n in range(400)]
    long = "head -c 3000000 /dev/zero"
    with Reach() as reach:
        reach.map(small, name="n")
        reach.run(long, key="long")
        reach.run(long)
        newest = reach.run("echo newest", key="newest")
    assert disk_used(world) > 8 << 20
    assert world.reach("gc", "--max-size", "800K").returncode == 0
    assert disk_used(world) <= 800 << 10
    with Reach() as reach:
        assert all(each.ok and each.replayed for each in reach.map(small, name="n"))
        assert reach.run("echo other", key="long").status == "error"
        assert reach.run(long, key="long").truncated
        assert reach.run("echo newest", key="newest").stdout == newest.stdout
    assert len(lines(world.workspace / "effects")) == len(small)


def test_gc_drops_old_jobs_but_not_unknown_or_running_ones_nor_files_of_others(world):
    kill_while_running(world, Gate(world, "crash"))
    gate = Gate(world)
    foreign = [
        world.write(world.state / name, "mine") for name in ("output/1.csv", "live/site/index")
    ]
    with Reach("confined") as reach:
        reach.run("true")
        running = reach.submit(gate.line)
        gate.wait_for()
        assert world.results("gc", "--older-than", "0")[0]["removed"] == 1
        gate.open()
    assert running.result().ok
    assert [each["status"] for each in world.results("log")] == ["unknown", "ok"]
    assert all(file.exists() for file in foreign)


def test_the_state_is_readable_by_its_owner_only(world):
    world.state.mkdir(0o755)
    with Reach() as reach:
        reach.run("true")
    assert stat.S_IMODE(world.state.stat().st_mode) == 0o700


def test_a_ledger_of_a_later_format_is_refused(world):
    with Reach() as reach:
        reach.run("true")
    with closing(sqlite3.connect(world.state / "ledger.db")) as ledger:
        ledger.execute("PRAGMA user_version = 99")
    done = world.reach("run", "--", "touch", "made")
    assert done.returncode == 125 and b"upgrade reach" in done.stderr
    assert not (world.workspace / "made").exists()
