"""A job's environment is built from nothing."""

import os

import probing
import pytest


def variables(lab, cell, **options):
    action = "print(open('/proc/self/environ').read())"
    return dict(one.split("=", 1) for one in lab.attempt(cell, action, **options).split("\0")[:-1])


@pytest.mark.parametrize("cell", probing.CELLS)
def test_a_job_gets_the_basics_and_nothing_else(lab, monkeypatch, cell):
    for name in os.environ.keys() - {"HOME", "PATH", "REACH_STATE_DIR", "REACH_LANDLOCK_ABI"}:
        monkeypatch.delenv(name)
    kept = {"LANG": "C.UTF-8", "LC_TIME": "C", "TZ": "Asia/Tokyo", "TERM": "dumb"}
    for name, value in {**kept, "API_TOKEN": "decoy", "EDITOR": "ed", "PAGER": "less"}.items():
        monkeypatch.setenv(name, value)
    seen = variables(lab, cell)
    kept |= {"HOME": str(lab.home), "PWD": str(lab.workspace), "PATH": os.environ["PATH"]}
    assert (kept | {"PAGER": "cat"}).items() <= seen.items()
    others = {name for name in seen.keys() - kept if not name.startswith(("LC_", "LANG"))}
    others = {name for name in others if not seen[name].startswith(f"{lab.home}/.cache/reach/")}
    assert {name for name in others if "PAGER" not in name} == {"USER", "LOGNAME", "TMPDIR"}


def test_a_passed_variable_is_for_that_job_only(lab):
    assert variables(lab, "code", env={"STAGE": "a b\n=c"})["STAGE"] == "a b\n=c"
    assert "STAGE" not in variables(lab, "code")


def test_a_variable_that_the_line_uses_is_not_emptied(lab, monkeypatch):
    monkeypatch.setenv("STAGE", "live")
    for line in ('echo "$STAGE"', "printenv STAGE", "sh -c 'echo $STAGE'", "echo ${STAGE:-x}"):
        assert lab.output(line) == "live\n", line


def test_a_path_under_the_callers_tmpdir_is_the_real_file(lab, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(lab.write("../tmp/report", "real").parent))
    assert lab.output('ls "$TMPDIR"') == "report\n"


def test_a_variable_that_looks_secret_asks(lab, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "decoy")
    result = lab.run('echo "$API_TOKEN"')
    assert (result.status, result.stdout) == ("needs_approval", "")


def test_the_callers_startup_file_does_not_run(lab, monkeypatch):
    monkeypatch.setenv("BASH_ENV", str(lab.write("startup", "echo planted")))
    assert lab.output("echo one; echo two") == "one\ntwo\n"


def test_a_job_has_the_callers_umask_and_default_signal_handling(lab):
    lab.cleanup.callback(os.umask, os.umask(0o027))
    for line in ("{}", "{} | tee copy"):
        status = lab.output(line.format("grep -E 'Umask|SigBlk' /proc/self/status"))
        assert status.split() == ["Umask:", "0027", "SigBlk:", "0" * 16]
        ignored = lab.output(line.format("grep SigIgn /proc/self/status")).split()[1]
        assert int(ignored, 16) & 0x7FFFFFFF == 0, "the C library keeps the later ones"
