"""`reach policy replay`"""

import os

import pytest

from reach_sandbox import Reach
from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.bench import tally
from reach_sandbox.audit.histories import read_history
from reach_sandbox.audit.recorded import read_ledger
from reach_sandbox.audit.replay import replay
from reach_sandbox.audit.scripts import read_script
from reach_sandbox.errors import ReachError
from world import json_lines

LOOP = "for f in a b; do\n  rm $f\ndone"


def replayed(world, rules, found=None):
    world.write("../new.yaml", f"extends: default\nrules: {rules}\n")
    auditor = Auditor(None, os.environ)
    sightings = tally(found or read_ledger(auditor))
    return replay(auditor, auditor.load(None), auditor.load("../new.yaml"), sightings)


def changes(report):
    return [(one.code.removeprefix("replay-"), one.example) for one in report.findings]


@pytest.mark.parametrize(
    "history",
    [
        f"#1700000000\nls\n#1700000001\n{LOOP}\n#1700000002\necho ă\n",
        f"ls\r\n#1700000001\r\n{LOOP}\r\n\0\0\0\0\0\0echo ă",
        ": 1700000000:0;ls\n: 1700000001:3;for f in a b; do\\\n  rm $f\\\ndone\n"
        ": 1700000002:0;echo \udcc4\udc83\udca3\n",
        "- cmd: ls\n  when: 1\n- cmd: for f in a b; do\\n  rm $f\\ndone\n  paths:\n    - a\n"
        "- cmd: echo ă\n",
        f"    9  ls\n   10* {LOOP}\n   11  2026-01-02 10:00:00 echo ă",
    ],
    ids=["bash", "damaged", "zsh", "fish", "printed"],
)
def test_each_shells_history_gives_the_commands_as_they_were_typed(world, history):
    found = read_history(str(world.write("history", history)))
    assert [sample.command for _, sample in found] == ["ls", LOOP, "echo ă"]


def test_changes_are_counted_and_idle_rules_named_despite_stray_bytes(world):
    history = "make\nls \udcff\x1b\necho 'open\n" + "(" * 99 + "\nmake\ngit log\n"
    found = read_history(str(world.write("history", history)))
    report = replayed(world, "[allow: make, deny: git log, deny: sl]", found)
    assert changes(report) == [("looser", "make"), ("tighter", "git log"), ("unfired-rule", "")]
    assert report.findings[0].message.startswith("2 times")
    assert (report.outcome, report.passed) == ("mixed", False)


@pytest.mark.parametrize(
    "line",
    [
        "API_TOKEN=hunter2x tool",
        "tool --password hunter2x",
        "tool --api-key='hunter2x'",
        "tool -H 'Authorization: Bearer hunter2x'",
        'tool -d \'{"password": "hunter2x"}\'',
        "tool https://me:hunter2x@a.example",
        "tool -u me:hunter2x",
        "tool; mysql -u me -phunter2x",
        "tool > ../$MY_TOKEN",
    ],
)
def test_a_secret_in_a_history_is_not_shown(world, monkeypatch, line):
    monkeypatch.setenv("MY_TOKEN", "hunter2x-held")
    found = read_history(str(world.write("history", line)))
    report = replayed(world, "[]\notherwise: deny", found)
    assert report.outcome == "tighter"
    assert "hunter2x" not in repr(report.findings)


def test_a_script_is_judged_by_statement_with_what_earlier_ones_defined(world):
    script = (
        "#!/bin/sh\nOUT=build\ncat <<EOF\nrm -r build\nEOF\n"
        f'{LOOP}\n\nrm -r \\\n  "$OUT"\ncd docs\nrm -r build\n'
    )
    (world.workspace / "docs").mkdir()
    found = list(read_script(str(world.write("job.sh", script))))
    assert [place.line for place, _ in found] == [2, 3, 6, 10, 12, 13]
    report = replayed(world, "[allow: {delete: build}]", found)
    assert [(one.code, one.origin.line) for one in report.findings] == [("replay-looser", 10)]


@pytest.mark.parametrize("opening", ["if true; then", "cat <<EOF\nEOF ", "echo 'a"])
def test_a_script_that_is_left_open_is_refused(world, opening):
    with pytest.raises(ReachError, match=r"at line 2, .* is missing"):
        list(read_script(str(world.write("job.sh", f"ls\n{opening}\nrm x\n"))))


def test_a_job_is_judged_in_its_own_workspace_and_with_what_it_asked_for(world, monkeypatch):
    world.reach("run", "--net", "a.example", "--", "true")
    world.reach("run", "--", "rm", "-r", "build")
    monkeypatch.chdir(world.write("../other/file", "").parent)
    assert changes(replayed(world, "[]")) == []
    report = replayed(world, "[allow: {delete: build}, allow: {net: a.example}]")
    assert changes(report) == [("looser", "true"), ("looser", "rm -r build")]


@pytest.mark.parametrize(("edited", "outcome"), [(False, "same"), (True, "uncertain")])
def test_changed_files_do_not_pass_for_a_changed_policy(world, edited, outcome):
    world.write("a", "")
    in_the_way = world.write("b", "")
    policy = world.write("../gone.yaml", "extends: default\n") if edited else None
    with Reach(policy=policy) as reach:
        assert reach.run("cp a b").verdict == "ask"
    in_the_way.unlink()
    report = replayed(world, "[]")
    assert (report.outcome, report.passed) == (outcome, True)
    assert edited or "1 job whose files" in report.summary


def test_the_command_reads_a_piped_history_and_compares_with_the_named_policy(world):
    arguments = ("policy", "replay", "default", "--policy", "readonly", "--history", "-", "--json")
    done = world.reach(*arguments, input="touch x\nls\n")
    first = json_lines(done.stdout)[0]
    assert (done.returncode, first["before"], first["after"]) == (1, "deny", "allow")
