"""Exit codes, formats, and what reach shows on a terminal."""

import os
import pty
import re
import select
import subprocess
from contextlib import suppress

import pytest

from gates import CONFINED, Gate
from world import json_lines

RESULT_FIELDS = """
    id key status exit_code stdout stderr truncated replayed verdict reason
    duration_s cpu_s max_rss isolation"""


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (("-c", "echo out; echo err >&2; exit 3"), "failed", 3),
        ((*CONFINED, "sh", "dies.sh"), "failed", 138),
        (("--timeout", "10ms", "sleep", "60"), "timeout", 124),
        (("rm", "decoy"), "needs_approval", 126),
        (("--policy", "readonly", "--yes-critical", "rm", "decoy"), "denied", 126),
        (("no-such-program",), "not_found", 127),
        (("--dry-run", "--yes", "rm", "decoy"), "planned", 0),
    ],
)
def test_run_prints_one_object_and_exits_by_its_status(world, arguments, status, code):
    decoy = world.write("decoy", "")
    world.write("dies.sh", "kill -USR1 $$")
    done = world.reach("run", "--json", *arguments)
    (result,) = json_lines(done.stdout)
    assert (result["status"], done.returncode, done.stderr) == (status, code, b"")
    assert result.keys() >= set(RESULT_FIELDS.split())
    assert decoy.exists()


def test_options_after_the_program_are_the_programs(world):
    assert world.reach("run", "echo", "--json", "-c", "--help").stdout == b"--json -c --help\n"


def test_check_exits_by_the_verdict_and_for_a_file_by_the_strictest(world):
    assert world.reach("check", "--", "ls").returncode == 0
    assert world.reach("check", "-c", "rm decoy").returncode == 10
    done = world.reach("check", "--json", "--file", "-", input="ls\n\ncat ~/.ssh/id_rsa\nrm a\n")
    decisions = json_lines(done.stdout)
    assert done.returncode == 20
    assert [(d["line"], d["verdict"]) for d in decisions] == [(1, "allow"), (3, "deny"), (4, "ask")]
    assert decisions[0].keys() >= {"verdict", "risk", "reason", "effects", "rules", "grant"}
    assert not world.state.exists()


def test_doctor_tries_real_jobs_and_fails_on_a_broken_policy(world):
    world.write("policy.yaml", "rules: 3\n")
    done = world.reach("doctor", "--json", "--policy", "policy.yaml")
    states = {each["topic"]: each["state"] for each in json_lines(done.stdout)}
    assert done.returncode == 1
    assert (states["jobs"], states["ledger"], states["policy"]) == ("ok", "ok", "broken")


def test_a_result_that_cannot_be_printed_is_our_error(world):
    with open("/dev/full", "wb") as full:
        process = world.start("run", "--json", "true", stdout=full)
    assert b"No space left" in process.communicate()[1]
    assert process.returncode == 125


@pytest.mark.parametrize(
    ("typed", "offered"), [("reach res", "resolve"), ("reach batch --retry-f", "--retry-failed")]
)
def test_bash_completes_commands_and_options(world, typed, offered):
    script = f"""
        eval "$(_REACH_COMPLETE=source_bash reach)"
        COMP_WORDS=({typed}); COMP_CWORD={typed.count(" ")}
        _reach_completion reach; echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == [offered]


def test_a_terminal_gets_a_progress_bar_with_an_eta_and_a_summary(world):
    gate = Gate(world)
    world.write("jobs", f"echo first\nsleep 1.1\n{gate.line}\n")
    ours, theirs = pty.openpty()
    process = world.start("batch", *CONFINED, "-j", "1", "jobs", stderr=theirs)
    os.close(theirs)
    screen = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # EIO is its end
        while select.select([terminal], [], [], 20)[0]:
            screen += terminal.read(4096)
            if b"2/3" in screen:
                gate.open()
    assert re.search(rb"\[#+-+\] +2/3 +\d\d:\d\d:\d\d", screen), screen
    assert re.search(rb"\r\x1b\[Kreach: 3 ok in [\d.]+s\r\n$", screen), screen
    assert process.communicate()[0] == b"first\n"
