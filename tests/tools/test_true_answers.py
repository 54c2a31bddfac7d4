"""An understood command answers as it does outside, or does not succeed."""

import os
import shutil
import socket

import pytest

FORMS = {
    "alone": "{}",
    "redirected": "{{ {}; }} > out/answer; cat out/answer",
    "with a writer": "mkdir -p out/made && {{ {}; }} | tee out/made/answer",
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@pytest.fixture(autouse=True)
def room_for_answers(bench):
    bench.write("out/.gitignore", "*")


@pytest.fixture
def decoy(bench):
    program = shutil.copy("/bin/sleep", bench.root / f"decoy-{os.getpid()}")
    return bench.start(program, "60").pid


def assert_same(bench, form, questions):
    answers = {line: bench.inside(form.format(line)) for line in questions}
    assert answers == {line: bench.outside(line) for line in questions}


@every_form
def test_the_machine_looks_the_same(bench, form, decoy):
    listener = bench.cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    questions = [
        f"ps -o pid,ppid,user,group,lstart,args -p {decoy}",
        f"pgrep -ax decoy-{os.getpid()}",
        f"ss -Hltn sport = {listener.getsockname()[1]}",
        *("ip -brief address", "ip route", "hostname", "hostname -I", "uname -a", "nproc"),
        *("df --output=source,size,target / /tmp /dev/shm", "mount | grep -w -e / -e /proc"),
        *("who", "uptime -s | cut -c1-10", "free | awk '{print $2}' | head -2", "date -d @0"),
        *("which git ls", "type -a cat", "test -w /var/tmp && echo yes"),
    ]
    assert_same(bench, form, questions)


@every_form
def test_users_groups_and_owners_are_the_same(bench, form):
    if os.geteuid() == 0:
        bench.cleanup.callback(os.setgroups, os.getgroups())
        os.setgroups([4, 20])
    os.chown(bench.write("shared", "1"), -1, max(os.getgroups(), default=-1))
    questions = [
        *("id", "groups", "whoami", "getent passwd root", "getent group 4"),
        *("ls -l shared /etc/passwd", "stat -c '%U %G %a %i %d' shared /etc/passwd"),
        *("find shared /etc/passwd -printf '%u %g\\n'", "du -s shared /usr/lib/git-core"),
        "tar -cf - -C /etc passwd | tar -tv",
    ]
    assert_same(bench, form, questions)


@every_form
def test_gits_readers_obey_the_users_settings(bench, form, monkeypatch):
    bench.make_repository()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(bench.home / "settings"))
    bench.write("../settings/git/config", "[core]\nabbrev = 12\n[mailmap]\nfile = ~/names\n")
    bench.write("../settings/git/ignore", "*.log\n")
    bench.write("../names", "Countess <ada@example.test>\n")
    bench.outside("touch a a.log; echo 2 >> lib/first")
    readers = ["status -s", "log", "log --oneline", "diff", "blame HEAD lib/first", "config -l"]
    assert_same(bench, form, [f"git {reader}" for reader in readers])


@every_form
def test_variables_that_shape_an_answer_are_obeyed(bench, form, monkeypatch):
    zone = shutil.copy("/usr/share/zoneinfo/Asia/Tokyo", bench.home / "zone")
    shaping = {"TIME_STYLE": "full-iso", "BLOCK_SIZE": "1", "QUOTING_STYLE": "c", "TZ": f":{zone}"}
    for name, value in {**shaping, "OMP_NUM_THREADS": "77", "PS_FORMAT": "pid"}.items():
        monkeypatch.setenv(name, value)
    questions = ["ls -l /etc/passwd", "du /etc/passwd", "date -d @0", "nproc", "ps -p 1"]
    assert_same(bench, form, questions)


@every_form
def test_a_named_path_is_read_wherever_it_leads(bench, form):
    bench.outside("mkdir ~/data; echo needle > ~/data/file; ln -s ~/data linked")
    questions = ["cat linked/file", "grep -rs needle linked/", "wc -l linked/*", "echo ~/data/*"]
    assert_same(bench, form, [*questions, "test -r ~/data/file && cat ~/data/file 2>/dev/null"])


def test_what_no_sandbox_could_answer_is_refused(bench, decoy):
    questions = [f"lsof -p {decoy}", f"pwdx {decoy}", f"kill -0 {decoy}", "ss -ltp", "pidof sleep"]
    assert {bench.run(line, yes=True).status for line in questions} == {"needs_approval"}


@every_form
def test_a_reader_that_follows_links_finds_what_lies_beyond_the_workspace(bench, form):
    bench.outside("mkdir ~/data tree; echo needle > ~/data/file; ln -s ~/data tree/linked")
    readers = ["grep -R needle tree", "find -L tree", "du -sL tree", "ls -RL tree"]
    assert_same(bench, form, [f"{reader} 2>/dev/null | cat" for reader in readers])


def test_a_look_into_another_process_is_true_or_refused(bench, decoy):
    looks = [f"ps -o exe= -p {decoy}", f"ps eww -p {decoy}", f"ls -l /proc/{decoy}/fd"]
    for line in (*looks, f"readlink /proc/{decoy}/cwd | cat"):
        result = bench.run(line)
        assert not result.ok or result.stdout == bench.outside(line), line


def test_git_reads_the_index_that_its_caller_chose(bench, monkeypatch):
    bench.make_repository()
    monkeypatch.setenv("GIT_INDEX_FILE", str(bench.workspace / ".git/another-index"))
    assert bench.inside("git ls-files") == bench.outside("git ls-files") == ""
