"""`reach batch`"""

import json
import os

from gates import CONFINED, lines
from reach_sandbox import Reach
from world import json_lines


def effects(*names):
    return [f"echo {name} >> effects" for name in names]


def test_a_named_batch_does_only_what_is_left_even_reordered_or_extended(world):
    world.write("jobs", "\n".join(effects("a", "b", "b")))
    assert world.reach("batch", "--name", "n", "jobs").returncode == 0
    world.write("renamed", "\n".join(effects("b", "c", "b", "a", "b")))
    again = world.results("batch", "--name", "n", "renamed")
    assert sum(each["replayed"] for each in again) == 3
    assert sorted(lines(world.workspace / "effects")) == list("abbbc")


def test_without_a_name_or_under_another_one_everything_runs_again(world):
    with Reach() as reach:
        for name in (None, None, "one", "other", "one"):
            reach.map(effects("a"), name=name)
    assert len(lines(world.workspace / "effects")) == 4


def test_two_processes_share_the_work_of_one_named_batch(world):
    world.write("jobs", "\n".join(effects(*range(150))))
    processes = [world.start("batch", "--name", "n", "jobs") for _ in range(2)]
    assert [process.wait(60) for process in processes] == [0, 0]
    assert sorted(map(int, lines(world.workspace / "effects"))) == list(range(150))


def test_retry_failed_redoes_the_failures_only(world):
    world.write("jobs", "echo a >> effects\necho b >> effects; test -e fixed\n")
    first = world.reach("batch", "--name", "n", "jobs")
    assert first.returncode == 1
    assert b"test -e fixed (exit 1)" in first.stderr
    world.write("fixed", "")
    assert world.reach("batch", "--name", "n", "jobs").returncode == 1
    assert world.reach("batch", "--name", "n", "--retry-failed", "jobs").returncode == 0
    assert sorted(lines(world.workspace / "effects")) == ["a", "b", "b"]


def test_a_refused_line_fails_the_batch_while_the_others_run(world):
    decoy = world.write("decoy", "")
    done = world.reach("batch", "--json", "-j", "1", "-", input="rm decoy\necho fine\n")
    assert done.returncode == 1 and decoy.exists()
    assert [each["status"] for each in json_lines(done.stdout)] == ["needs_approval", "ok"]


def test_each_field_of_a_json_request_takes_effect(world):
    world.write("sub/file", "")
    requests = [
        {"argv": ["echo", "$A; *"], "key": "k", "locks": ["a"], "repeatable": True},
        {"command": "echo $A; ls", "env": {"A": "1"}, "cwd": "sub"},
        {"command": "sleep 60", "timeout": 0.00005},
        {"command": "echo first", "priority": 1, "timeout": "1m"},
    ]
    world.write("jobs.jsonl", "\n".join(map(json.dumps, requests)))
    results = world.results("batch", "-j", "1", "jobs.jsonl")
    assert [(each["status"], each["stdout"], each["key"]) for each in results] == [
        ("ok", "first\n", None),
        ("ok", "$A; *\n", "k"),
        ("ok", "1\nfile\n", None),
        ("timeout", "", None),
    ]


def test_a_file_saved_on_windows_reads_the_same_in_any_locale(world):
    world.write("jobs", "\ufeffecho é\r\n\r\n  # a comment\r\n\techo b")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    done = world.reach("batch", "-j", "1", "jobs", env=ascii_only)
    assert (done.returncode, done.stdout, done.stderr) == (0, "é\nb\n".encode(), b"")


def test_the_output_of_each_job_is_whole_and_in_one_piece(world):
    sizes = {"a": 2_000_000, "b": 100_000, "c": 10}
    jobs = "".join(f"yes {letter} | head -n {size}\n" for letter, size in sizes.items())
    printed = world.reach("batch", *CONFINED, "-j", "3", "-", input=jobs).stdout
    assert len(printed) == 2 * sum(sizes.values())
    assert all(f"{letter}\n".encode() * size in printed for letter, size in sizes.items())


def test_a_dry_run_runs_nothing(world):
    results = world.results("batch", "--dry-run", "-", input="touch made\nrm made\n")
    assert sorted(each["status"] for each in results) == ["needs_approval", "planned"]
    assert not (world.workspace / "made").exists()
