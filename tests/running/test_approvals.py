"""Nothing runs without its yes, and what was approved is what runs."""

from contextlib import contextmanager

import pytest

from gates import Gate, lines
from reach_sandbox import Reach


@contextmanager
def lock_held(world):
    gate = Gate(world)
    with Reach("confined") as holder:
        holder.submit(gate.line, locks="a")
        gate.wait_for()
        yield
        gate.open()


def test_every_interface_gives_the_verdict_of_check(world):
    decoy = world.write("decoy", "")
    with Reach() as reach:
        decision = reach.check(["rm", "decoy"])
        in_python = [reach.run(["rm", "decoy"]), *reach.map([["rm", "decoy"]])]
    results = [
        *(each.to_dict() for each in in_python),
        world.result("rm", "decoy"),
        *world.results("batch", "-", input="rm decoy"),
        *world.results("map", "rm", input="decoy"),
    ]
    assert [(each["status"], each["verdict"]) for each in results] == [
        ("needs_approval", decision.verdict)
    ] * 5
    assert decoy.exists()


def test_a_refusal_says_how_to_allow_it_and_the_yes_is_recorded(world):
    decoy = world.write("decoy", "")
    assert b"--yes" in world.reach("run", "rm", "decoy").stderr
    assert world.reach("run", "--yes", "rm", "decoy").returncode == 0
    assert not decoy.exists()
    assert [bool(each["approved_by"]) for each in world.results("log")] == [False, True]


def test_yes_does_not_answer_a_critical_risk(world):
    decoy = world.write("../decoys/file", "")
    with Reach() as reach:
        result = reach.run("rm -r ../decoys", yes=True)
    assert (result.status, result.risk) == ("needs_approval", "critical")
    assert "--yes-critical" in result.hint and decoy.exists()


def test_the_approver_is_asked_only_about_ask_and_cannot_override_deny(world):
    asked = []

    def approver(question):
        asked.append(question.command)
        return "kept" not in question.command

    kept, _ = world.write("kept", ""), world.write("decoy", "")
    commands = ["true", "rm kept", "rm decoy", "cat ~/.ssh/id_rsa", "rm decoy"]
    with Reach(approver=approver) as reach:
        statuses = [reach.run(command, key=command).status for command in commands]
    assert statuses == ["ok", "needs_approval", "ok", "denied", "ok"]
    assert asked == ["rm kept", "rm decoy"] and kept.exists()


def test_an_approver_that_fails_approves_nothing(world):
    decoy = world.write("decoy", "")
    with Reach(approver=lambda *_: 1 / 0) as reach, pytest.raises(ZeroDivisionError):
        reach.run("rm decoy")
    assert decoy.exists()


@pytest.mark.parametrize("command", ["./task.sh", "sh task.sh", "sh < task.sh", ". ./task.sh"])
def test_a_script_that_changes_while_its_job_waits_voids_the_approval(world, command):
    script = world.write("task.sh", "#!/bin/sh\ntouch shown\n")
    script.chmod(0o755)
    with Reach() as reach, lock_held(world):
        job = reach.submit(command, locks="a", yes=True)
        script.write_text("#!/bin/sh\ntouch other\n")
    assert job.result().status == "needs_approval"
    assert "task.sh has changed" in job.result().reason
    assert not (world.workspace / "other").exists()


def test_a_change_to_a_data_file_does_not_void_the_approval(world):
    world.write("add.sh", 'echo added >> "$1"\n')
    data = world.write("data.txt", "")
    with Reach() as reach, lock_held(world):
        jobs = [reach.submit("sh add.sh data.txt", locks="a", yes=True) for _ in range(3)]
    assert [job.result().status for job in jobs] == ["ok"] * 3
    assert lines(data) == ["added"] * 3


def test_an_allowed_job_is_judged_again_when_it_starts(world):
    outside = world.write("../decoy", "untouched")
    with Reach() as reach, lock_held(world):
        job = reach.submit("echo changed > notes", locks="a")
        (world.workspace / "notes").symlink_to(outside)
    assert job.result().status == "needs_approval"
    assert outside.read_text() == "untouched"


def test_wider_effects_void_the_approval(world):
    world.write("build/decoy", "")
    outside = world.write("../elsewhere/decoy", "")
    with Reach() as reach, lock_held(world):
        job = reach.submit("rm build/decoy", locks="a", yes=True)
        (world.workspace / "build").rename(world.workspace / "old")
        (world.workspace / "build").symlink_to(outside.parent)
    assert job.result().status == "needs_approval"
    assert outside.exists()


def test_a_missing_directory_is_not_granted_as_a_file(world):
    result = world.result("--yes", "--write", "../reports/", "--", "true")
    assert result["status"] == "error" and "../reports/ does not exist" in result["reason"]
    (world.home / "reports").mkdir()
    assert world.result("--yes", "--write", "../reports/", "--", "true")["status"] == "ok"
