"""Rules reach the commands that a job starts. Each "dangerous" command here is a harmless decoy."""

import pytest

pytestmark = pytest.mark.confinement(every_abi=False)

RULES = """\
rules:
  - deny: touch --no-create forbidden
    why: it is a test
  - ask: mkdir asked
  - deny: {delete: keep/**}
"""
STARTERS = {
    "script": "sh task.sh",
    "python": 'python3 -c \'import subprocess; subprocess.run(["sh", "task.sh"], check=True)\'',
    "make": "make",
    "fexecve": 'python3 -c \'import os; os.execve(os.open("/bin/sh", 0), ["sh", "task.sh"], {})\'',
}


@pytest.fixture
def reach(lab):
    lab.write("Makefile", "all:\n\tsh task.sh\n")
    return lab.open(lab.policy(RULES))


@pytest.mark.parametrize("starter", STARTERS)
def test_a_deny_rule_stops_the_command_whatever_starts_it(lab, reach, starter):
    lab.write("task.sh", "touch before; touch forbidden made -c; true")
    lab.write("made", "")
    untouched = (lab.workspace / "made").stat().st_mtime_ns
    result = reach.run(STARTERS[starter])
    assert result.status == "failed" and "was stopped" in result.reason
    assert "touch forbidden made -c" in result.hint and "it is a test" in result.hint
    assert (lab.workspace / "before").exists()
    assert (lab.workspace / "made").stat().st_mtime_ns == untouched


def test_a_rule_on_an_effect_follows_the_directory_of_the_nested_command(lab, reach):
    kept, other = lab.write("keep/file", ""), lab.write("other/file", "")
    lab.write("task.sh", "for d in keep other; do (cd $d; rm file); done")
    assert reach.run("sh task.sh").status == "failed"
    assert kept.exists() and not other.exists()


def test_an_ask_rule_stops_it_unless_that_rule_was_approved(lab, reach):
    lab.write("task.sh", "cd $1; mkdir asked")
    lab.write("a/file", "")
    assert reach.run("sh task.sh a", yes=True).status == "failed"
    assert not (lab.workspace / "a/asked").exists()
    assert reach.run("mkdir asked; sh task.sh a", yes=True).ok
    assert (lab.workspace / "a/asked").exists()


def test_a_command_that_is_never_reached_stops_nothing(lab, reach):
    lab.write("task.sh", "sh -c 'if false; then touch -c forbidden; fi; echo fine'")
    result = reach.run("sh task.sh")
    assert (result.status, result.stdout) == ("ok", "fine\n")


def test_show_lists_what_a_job_started(lab):
    lab.write("task.sh", "ls -d . | wc -c; cat 'two words' 2> /dev/null; true")
    job = lab.result("--policy", lab.policy(), "sh", "task.sh")
    assert sorted(job["started"]) == ["cat 'two words'", "ls -d .", "wc -c"]
    assert b"started    wc -c" in lab.reach("show", str(job["id"])).stdout


def test_a_job_that_starts_commands_without_end_still_times_out(lab, reach):
    lab.write("task.sh", "while :; do rm -f nothing; done")
    result = reach.run("sh task.sh", timeout=0.3, grace=1)
    assert result.status == "timeout" and result.started
    assert reach.run("sh -c 'python3 -V'").ok
