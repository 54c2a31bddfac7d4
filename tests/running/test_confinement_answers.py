"""A command that is fully understood gives the answer that it gives outside, or fails."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.confinement(every_abi=False)


def outside(line):
    return subprocess.check_output(["bash", "-c", line], text=True)


@pytest.fixture
def shared():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


@pytest.mark.parametrize(
    "form", ["{}", "{} > answer; cat answer", "mkdir -p made && {} | tee made/answer"]
)
def test_processes_owners_and_mounts_are_the_hosts(lab, form):
    name = lab.root.name
    pid = lab.start_decoy(shutil.copy("/bin/sleep", lab.root / name), "60").pid
    questions = [
        f"pgrep -x {name}",
        f"ps -o pid,user,comm -p {pid}",
        f"cat /proc/{pid}/comm",
        "ls -l /etc/passwd /usr/bin/env",
        "stat -c %U:%G /etc/passwd",
        "find /etc/passwd -user root",
        "id",
        "hostname",
        "df --output=target /dev/shm /tmp",
        "wc -l /proc/mounts",
        "test -w /var/tmp && echo writable",
    ]
    answers = {line: lab.run(form.format(f"{{ {line}; }}")).stdout for line in questions}
    assert answers == {line: outside(line) for line in questions}


def test_a_question_that_confinement_would_falsify_needs_unconfined(lab):
    line = f"kill -0 {lab.start_decoy().pid}"
    assert lab.run(line, yes=True).status == "needs_approval"
    result = lab.run(line, yes=True, unconfined=True)
    assert (result.status, result.isolation) == ("ok", "none")


def test_a_named_path_in_tmp_is_the_real_file(lab, shared):
    (shared / "report").write_text("real\n")
    for line in ("cat {}", "cat {} > copy; cat copy", "probe-code; cat {}"):
        assert lab.output(line.format(shared / "report")).endswith("real\n")
    lab.output(f"echo understood > {shared}/one")
    lab.output(f"probe-code > {shared}/two", yes=True)
    assert (shared / "one").read_text() + (shared / "two").read_text() == "understood\ndone\n"


def test_code_does_not_lose_a_file_in_tmp_that_it_names(lab, shared):
    report = Path(f"{shared}.report")
    lab.cleanup.callback(report.unlink, missing_ok=True)
    result = lab.run(["probe-code", report], input="open(sys.argv[1], 'w')", yes=True)
    assert report.exists() == (result.stdout == "done\n")


@pytest.mark.parametrize(
    "line",
    ["test -e {0} || echo new > {0}", "cp -n source {0}", "set -C; echo new > {0}"],
    ids=["test", "no-clobber", "noclobber"],
)
def test_a_file_that_a_line_creates_does_not_exist_before_then(lab, shared, line):
    lab.write("source", "new\n")
    target = shared / "target"
    assert lab.run(line.format(target), yes=True).ok == target.exists()
    assert not target.exists() or target.read_text() == "new\n"


def test_a_listing_does_not_show_a_file_that_the_line_creates_later(lab):
    assert lab.output("ls; ps > later") == ""


def test_a_write_that_never_happens_leaves_no_file(lab, shared):
    assert lab.run(f"false && touch {shared}/done", yes=True).exit_code == 1
    assert list(shared.iterdir()) == []
