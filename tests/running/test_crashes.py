"""Killing any process of ours never makes a job run twice, and loses no result."""

import json
import random
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress

import psutil
import pytest

from gates import CONFINED, Gate, descendants, is_alive, kill_while_running, lines, workers_of
from reach_sandbox import Reach
from world import json_lines, wait_until

JOBS, WIDTH, KILLS = 240, 2, 4

VICTIMS = {
    "coordinator": lambda pid: [psutil.Process(pid)],
    "spawner": lambda pid: psutil.Process(pid).children(),
    "worker": workers_of,
    "cell": lambda pid: [child for worker in workers_of(pid) for child in worker.children()],
}


@pytest.mark.parametrize("victim", VICTIMS)
def test_kills_at_random_moments_repeat_no_effect_and_lose_no_result(world, victim):
    chance = random.Random(victim)
    world.write("jobs", "".join(f"echo {n} >> effects; echo {n}\n" for n in range(JOBS)))
    arguments = ("--name", "crashes", "-j", str(WIDTH), "jobs")
    effects = world.workspace / "effects"
    printed, process = b"", None
    for moment in sorted(chance.sample(range(1, JOBS * 3 // 4), KILLS)):
        if process is None:
            with open(world.root / "printed", "wb") as output:
                process = world.start("batch", "--json", *arguments, stdout=output)
        wait_until(lambda: len(lines(effects)) >= moment)  # noqa: B023
        time.sleep(chance.uniform(0, 0.003))
        with suppress(psutil.NoSuchProcess, IndexError):  # it was faster
            chance.choice(VICTIMS[victim](process.pid)).kill()
        if victim == "coordinator":
            process.wait()
            printed += (world.root / "printed").read_bytes().rpartition(b"\n")[0] + b"\n"
            process = None
    if process:
        assert process.wait(60) in (0, 1)
        printed = (world.root / "printed").read_bytes()

    final = {result["key"]: result for result in world.results("batch", *arguments)}
    done = Counter(lines(effects))
    statuses = Counter(result["status"] for result in final.values())
    assert max(done.values()) == 1
    assert statuses["ok"] + statuses["unknown"] == JOBS
    assert statuses["unknown"] <= KILLS * WIDTH
    assert all(each["stdout"].strip() in done for each in final.values() if each["status"] == "ok")
    for result in map(json.loads, filter(None, printed.splitlines())):
        assert final[result["key"]] == result | {"replayed": True}


def test_only_the_running_job_becomes_unknown_and_the_queued_ones_run_next_time(world):
    gate = Gate(world)
    world.write("jobs", f"echo before\n{gate.line}\necho after\n")
    arguments = (*CONFINED, "--name", "n", "-j", "1", "jobs")
    process = world.start("batch", *arguments)
    gate.wait_for()
    process.kill()
    again = world.reach("batch", "--json", "--retry-failed", *arguments)
    assert again.returncode == 1
    assert {(r["command"], r["status"], r["replayed"]) for r in json_lines(again.stdout)} == {
        ("echo before", "ok", True),
        (gate.line, "unknown", True),
        ("echo after", "ok", False),
    }


def test_an_unknown_job_runs_again_only_if_it_is_repeatable(world):
    gate = Gate(world)
    kill_while_running(world, gate, "--key", "k")
    gate.open()
    refused = world.reach("run", *CONFINED, "--key", "k", "-c", gate.line)
    assert (refused.returncode, gate.arrivals) == (125, 1)
    assert b"reach resolve 1" in refused.stderr
    with Reach("confined") as reach:
        assert reach.run(gate.line, key="k", repeatable=True).ok
        assert reach.run(gate.line, key="k", repeatable=True).replayed
    assert gate.arrivals == 2


@pytest.mark.parametrize(
    ("resolution", "status", "runs"),
    [("ok", "ok", 1), ("failed", "failed", 1), ("not-run", "ok", 2)],
)
def test_resolve_settles_an_unknown_job(world, resolution, status, runs):
    gate = Gate(world)
    kill_while_running(world, gate, "--key", "k")
    gate.open()
    assert world.reach("resolve", "k", "--as", resolution).returncode == 0
    with Reach("confined") as reach:
        assert reach.run(gate.line, key="k").status == status
    assert gate.arrivals == runs


def test_after_a_reboot_no_unfinished_job_is_taken_for_one_that_never_began(world):
    gate = Gate(world)
    kill_while_running(world, gate, "--key", "k")
    for note in world.state.glob("live/*/*.note"):
        note.unlink()  # never synced, so a power cut may lose it
    with closing(sqlite3.connect(world.state / "ledger.db")) as ledger, ledger:
        ledger.execute("UPDATE owners SET boot = 'an earlier one'")
    gate.open()
    with Reach("confined") as reach:
        assert reach.run(gate.line, key="k").status == "unknown"


def test_a_dead_worker_is_replaced_and_its_job_is_unknown_dead_and_not_retried(world):
    gate = Gate(world)
    with Reach("confined", workers=1) as reach:
        job = reach.submit(gate.line, retries=2)
        gate.wait_for()
        (worker,) = workers_of()
        family = descendants(worker.pid)
        worker.kill()
        assert job.result().status == "unknown"
        assert not any(map(is_alive, family))
        assert reach.run("echo again >> effects").ok
    assert gate.arrivals == 1
