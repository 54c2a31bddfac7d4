"""`--on-ask wait`, answered from another terminal."""

import signal

import pytest

from console import Console
from serving import awaited, serve, stop, submit
from world import wait_until

WAIT = ("--on-ask", "wait")


def question(world):
    (only,) = wait_until(lambda: world.results("approvals"))
    return only["name"]


@pytest.mark.parametrize("served", [False, True])
@pytest.mark.parametrize(("answer", "code"), [("approve", 0), ("reject", 126)])
def test_a_run_waits_for_the_answer_which_counts_once(world, served, answer, code):
    if served:
        serve(world)
    victim = world.write("victim", "")
    client = world.start("run", *WAIT, "--", "rm", "victim")
    name = question(world)
    assert victim.exists()
    assert world.results("status")[0]["waiting_for"] == f"approval {name}"
    assert world.reach(answer, name).returncode == 0
    assert (client.wait(20), victim.exists()) == (code, bool(code))
    assert world.reach("approve", name).returncode == 125


def test_the_question_of_a_killed_run_is_gone(world):
    client = world.start("run", *WAIT, "--", "rm", "victim")
    question(world)
    client.kill()
    assert wait_until(lambda: not world.results("approvals"))


def test_a_submitted_question_survives_a_restart(world, service):
    victim = world.write("victim", "")
    job = submit(world, *WAIT, "--", "rm", "victim")
    stop(service, signal.SIGKILL)
    serve(world)
    assert world.reach("wait", "--timeout", "100ms", job).returncode == 75
    assert b"writing" in world.reach("approvals").stdout
    world.reach("approve", job)
    assert (awaited(world, job)["status"], victim.exists()) == ("ok", False)
    assert world.results("show", job)[0]["approved_by"]


def test_a_question_expires(world, service):
    job = submit(world, *WAIT, "--approve-within", "50ms", "--", "rm", "victim")
    assert awaited(world, job)["reason"] == "nobody approved it in time"
    assert world.reach("approve", job).returncode == 125


@pytest.mark.parametrize("consent", [WAIT, ("--yes",)])
def test_a_script_that_changes_while_it_waits_voids_the_yes(world, consent):
    world.write("task.sh", "touch approved\n")
    job = submit(world, *consent, "--", "sh", "task.sh")
    world.write("task.sh", "touch swapped\n")
    world.reach("approve", job)
    serve(world)
    assert "has changed since" in awaited(world, job)["reason"]
    assert not (world.workspace / "swapped").exists()


def test_a_critical_question_needs_its_target(world, service):
    decoy = world.write("../decoys/old/file", "").parent
    job = submit(world, *WAIT, "--", "rm", "-r", str(decoy))
    assert world.reach("approve", job).returncode == 126
    with Console("approve", job) as console:
        console.answer("To run it", str(decoy))
        assert console.finish() == 0
    assert (awaited(world, job)["status"], decoy.exists()) == ("ok", False)
