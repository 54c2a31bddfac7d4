"""Signals to reach itself."""

import os
import signal
import subprocess

import pytest

from gates import CONFINED, Gate, descendants, is_alive, lines
from reach_sandbox import Reach
from world import json_lines, wait_until


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_runs_the_handlers_starts_nothing_new_and_records_everything(world, number):
    gate = Gate(world)
    job = f"trap 'echo cleaned >> handlers; exit 0' TERM; {gate.line}"
    world.write("jobs", f"{job}\n{job}\ntouch late\n")
    process = world.start("batch", *CONFINED, "--json", "--name", "n", "-j", "2", "jobs")
    gate.wait_for(2)
    os.killpg(process.pid, number)  # as a terminal does
    printed = json_lines(process.communicate()[0])
    assert process.returncode == 128 + number
    assert lines(world.workspace / "handlers") == ["cleaned"] * 2
    assert not (world.workspace / "late").exists()
    for results in (printed, world.results("log")):
        assert sorted(each["status"] for each in results) == ["cancelled", "cancelled", "skipped"]
    with Reach("confined") as reach:
        again = reach.map([job, job, "touch late"], name="n")
    assert [each.status for each in again] == ["cancelled", "cancelled", "ok"]


def test_a_job_that_ignores_sigterm_is_killed_after_the_grace(world):
    gate = Gate(world)
    process = world.start("run", *CONFINED, "--grace", "100ms", "-c", f"trap '' TERM; {gate.line}")
    gate.wait_for()
    family = descendants(process.pid)
    process.terminate()
    assert process.wait(8) == 128 + signal.SIGKILL
    assert not any(map(is_alive, family))


def test_a_second_signal_kills_at_once(world):
    gate = Gate(world)
    stubborn = f"trap 'touch warned' TERM; {gate.line}"
    process = world.start("run", *CONFINED, "--json", "--grace", "1h", "-c", stubborn)
    gate.wait_for()
    process.terminate()
    wait_until((world.workspace / "warned").exists)
    process.terminate()
    (result,) = json_lines(process.communicate(timeout=20)[0])
    assert (result["status"], result["exit_code"]) == ("cancelled", 128 + signal.SIGKILL)


def test_no_job_lives_on_after_sigkill(world):
    world.write("jobs", "sleep 60\nsetsid sh -c 'trap \"\" TERM HUP; sleep 60' & sleep 60\n")
    process = world.start("batch", *CONFINED, "-j", "2", "jobs")
    wait_until(lambda: [each.name() for each in descendants(process.pid)].count("sleep") == 3)
    family = descendants(process.pid)
    process.kill()
    assert wait_until(lambda: not any(map(is_alive, family)))


def test_map_stops_on_a_signal_although_its_input_is_still_open(world):
    process = world.start("map", "--", "echo", stdin=subprocess.PIPE)
    process.stdin.write(b"first\n")
    process.stdin.flush()
    assert process.stdout.readline() == b"first\n"
    process.terminate()
    assert process.wait(20) == 128 + signal.SIGTERM


def test_ctrl_c_while_the_input_is_read_runs_nothing_and_leaves_the_key_free(world):
    process = world.start("run", "--key", "k", "--", "tee", "copy", stdin=subprocess.PIPE)
    process.stdin.write(b"x" * 200_000)  # more than a pipe holds, so reach is reading
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert process.wait(20) == 128 + signal.SIGINT
    assert b"Traceback" not in process.stderr.read()
    assert not (world.workspace / "copy").exists()
    with Reach() as reach:
        assert reach.run("true", key="k").ok
