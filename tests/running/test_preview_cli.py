"""`--preview` unattended, and at a terminal."""

import subprocess
import time

from previewing import leftovers

from console import Console
from world import wait_until


def test_unattended_only_a_yes_applies_and_the_ledger_says_which(world):
    old = world.write("old", "text\n")
    shown = world.result("--preview", "--", "rm", "old")
    assert shown["changes"] == [{"path": "old", "kind": "deleted", "type": "file"}]
    assert "-text\n" in shown["diff"] and not shown["applied"] and old.exists()
    assert world.result("--preview", "--yes", "--", "rm", "old")["applied"] and not old.exists()
    recorded = [(job["preview"], bool(job["approved_by"])) for job in world.results("log")]
    assert recorded == [("unapplied", False), ("applied", True)]


def test_a_failed_command_is_not_applied_unattended(world):
    done = world.reach("run", "--preview", "--yes", "-c", "touch new; exit 3")
    assert done.returncode == 3 and b"not applied" in done.stderr
    assert not (world.workspace / "new").exists()


def test_a_change_made_while_the_job_runs_stops_the_apply(world):
    notes, line = world.write("notes", "a\n"), "echo ready; read -r _; echo job >> notes"
    process = world.start("run", "--preview", "--yes", "-c", line, stdin=subprocess.PIPE)
    process.stdout.readline()
    notes.write_text("b\n")
    _, errors = process.communicate(b"\n")
    assert process.returncode == 126 and b"notes changed since" in errors
    assert notes.read_text() == "b\n"


def test_names_and_content_cannot_steer_the_terminal(world):
    done = world.reach("run", "--preview", "-c", r"printf '\e[2J\r\n' > $'\e[8m\n+forged\xff'")
    printed = done.stdout + done.stderr
    assert rb"+\x1b[2J\r" in printed and rb"\x1b[8m\n+forged\xff" in printed
    assert b"\x1b" not in printed and b"\n+forged" not in printed


def test_a_killed_preview_is_swept_and_is_not_unknown(world):
    process = world.start("run", "--preview", "-c", "touch new; echo ready; sleep 60")
    process.stdout.readline()
    process.kill()
    wait_until(lambda: world.results("log")[0]["status"] == "cancelled")
    wait_until(lambda: world.reach("log") and not leftovers(world.state))
    assert not (world.workspace / "new").exists()


def test_the_prompt_offers_a_preview_and_then_asks_again(world):
    old = world.write("old", "its text\n")
    for answer, stays in (("", True), ("y", False)):
        with Console("run", "--", "rm", "old") as console:
            console.answer("p = preview", "p")
            console.expect("Apply it?")
            assert "-its text" in console.screen and old.exists()
            console.type(f"{answer}\n")
            assert console.finish() == 0
        assert old.exists() == stays


def test_a_critical_preview_is_applied_only_by_its_target(world):
    subprocess.run(["git", "init", "-q"], check=True)
    objects = world.workspace / ".git/objects"
    for answer, stays in (("y", True), (objects, False)):
        with Console("run", "--preview", "--yes", "--", "rm", "-r", ".git/objects") as console:
            console.answer(f"To apply it, type {objects}", answer)
            console.finish()
        assert objects.exists() == stays


def test_ctrl_c_ends_an_apply_that_waits_for_its_lock(world):
    old = world.write("old", "")
    with Console("run", "--preview", "--lock", "files", "rm", "old") as console:
        console.expect("Apply it?")
        world.start("run", "--lock", "files", "-c", "echo held; sleep 30").stdout.readline()
        console.type("y\n")
        time.sleep(0.3)
        console.type("\3")
        assert console.finish() == 130
    assert "holds the lock files" in console.screen and old.exists()
