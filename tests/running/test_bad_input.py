"""Bad input gets one clear message, and nothing runs."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reach_sandbox import Reach, ReachError
from world import REACH

TOUCH = ("--", "touch", "made")


def assert_refused(world, done, *words):
    message = done.stderr.decode()
    assert (done.returncode, done.stdout) == (125, b""), message
    assert message.startswith("reach: ") and len(message.splitlines()) <= 2, message
    assert all(word in message for word in words), message
    assert not (world.workspace / "made").exists()


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("echo 'unclosed", "shell"),
        ("for x in a b; do", "shell"),
        ("cat <<END", "shell"),
        ("echo continued \\", "backslash"),
        ("e\0c\0h\0o\0", "UTF-8"),
    ],
)
def test_a_broken_shell_line_stops_the_batch_before_its_first_job(world, line, word):
    world.write("jobs", f"touch made\n\n{line}\n")
    assert_refused(world, world.reach("batch", "jobs"), "jobs:3:", word)


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ('{"command": "true"', "JSON"),
        ('{"command": "true", "timout": 1}', "timout"),
        ('{"command": "true", "command": "false"}', "twice"),
        ('{"command": "true", "argv": ["true"]}', "either"),
        ('{"argv": "true"}', "argv"),
        ('{"command": "true", "timeout": "soon"}', "duration"),
        ('{"command": "true", "cwd": "a\\u0000"}', "NUL"),
        ('{"command": "true", "key": "k"}', "line 1"),
    ],
)
def test_a_broken_request_stops_the_batch_before_its_first_job(world, line, word):
    world.write("jobs.jsonl", f'{{"command": "touch made", "key": "k"}}\n{line}\n')
    assert_refused(world, world.reach("batch", "jobs.jsonl"), "jobs.jsonl:2:", word)


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (("run", "--memory", "lots", *TOUCH), "'lots' is not a size"),
        (("run", "--timeout", "5 fortnights", *TOUCH), "is not a duration"),
        (("run", "--workspace", "missing", *TOUCH), "missing"),
        (("run", "--no-such-flag", *TOUCH), "--no-such-flag"),
        (("run", "-c", "touch made", *TOUCH), "one command"),
        (("batch", "missing"), "cannot read missing"),
        (("batch", "--name", "", "-"), "name"),
        (("batch", "-j", "0", "-"), "workers"),
    ],
)
def test_a_bad_flag_is_named(world, arguments, word):
    assert_refused(world, world.reach(*arguments, input="touch made\n"), word)


def test_a_broken_policy_is_named_with_its_line(world):
    world.write("policy.yaml", "extends: default\nrules:\n  - alow: make\n")
    assert_refused(world, world.reach("run", "--policy", "policy.yaml", *TOUCH), "policy.yaml:3")


def test_a_damaged_ledger_is_reported_and_left_as_it_is(world):
    ledger = world.write(world.state / "ledger.db", "not a database " * 100)
    assert_refused(world, world.reach("run", *TOUCH), str(ledger))
    assert ledger.read_text() == "not a database " * 100


def test_bad_options_raise_in_python(world):
    bad = [
        {"timeout": 0},
        {"timeout": -1.5},
        {"timeout": float("nan")},
        {"memory": "1X"},
        {"procs": 0},
        {"retries": -1},
        {"key": ""},
        {"locks": [""]},
        {"if_busy": "never"},
        {"env": {"A=": "1"}},
        {"env": {"A": "\ud800"}},
    ]
    with Reach() as reach:
        for options in bad:
            with pytest.raises(ReachError):
                reach.run("touch made", **options)
        with pytest.raises(TypeError, match="timout"):
            reach.run("touch made", timout=1)
        with pytest.raises(TypeError):
            reach.map("touch made")
    assert not (world.workspace / "made").exists()


ON_A_SMALL_DISK = """
import ctypes, json, os, subprocess, sys

libc, uid, gid = ctypes.CDLL(None, use_errno=True), os.geteuid(), os.getegid()
assert libc.unshare(0x10000000 | 0x20000) == 0  # CLONE_NEWUSER | CLONE_NEWNS
maps = {"setgroups": "deny", "uid_map": f"{uid} {uid} 1", "gid_map": f"{gid} {gid} 1"}
for name, text in maps.items():
    with open(f"/proc/self/{name}", "w") as file:
        file.write(text)
state = os.environ["REACH_STATE_DIR"]
assert libc.mount(b"tmpfs", state.encode(), b"tmpfs", 0, b"size=8m,mode=700") == 0
for step in sys.argv[1:]:
    done = subprocess.run(step, shell=True, capture_output=True, text=True)
    print(json.dumps([done.returncode, done.stdout, done.stderr]))
"""
FILL = 'head -c 9M /dev/zero > "$REACH_STATE_DIR/filler"'
FREE = 'rm "$REACH_STATE_DIR/filler"'


def on_a_small_disk(world, *steps):
    """Runs shell lines with the state on a tmpfs, in a mount namespace of their own."""
    world.state.mkdir()
    output = subprocess.check_output([sys.executable, "-c", ON_A_SMALL_DISK, *steps], timeout=120)
    return [json.loads(line) for line in output.splitlines()]


def test_on_a_full_disk_nothing_runs_and_the_key_stays_free(world):
    run = f"{REACH} run -n --key k -c 'echo once >> effects'"
    _, _, full, _, freed = on_a_small_disk(world, f"{REACH} log", FILL, run, FREE, run)
    assert full[0] == 125 and "ledger" in full[2] and len(full[2].splitlines()) <= 2
    assert freed[0] == 0
    assert (world.workspace / "effects").read_text() == "once\n"


def test_a_disk_that_fills_during_a_batch_makes_no_job_run_twice(world):
    world.write("page", "x" * 20_000)
    world.write("jobs", "".join(f"echo {n} >> effects; cat page\n" for n in range(100)))
    batch = f"{REACH} batch --name n -j 2 jobs > {os.devnull}"
    nearly = FILL.replace("9M", "7M")
    _, full, _, freed = on_a_small_disk(world, nearly, batch, FREE, batch)
    assert full[0] == 125 and "Traceback" not in full[2], full[2]
    assert full[2].count("reach: ") == 1, full[2]
    assert freed[0] == 0, freed[2]
    assert sorted(map(int, Path("effects").read_text().split())) == list(range(100))


def test_gc_makes_room_on_a_full_disk(world):
    large, small = (
        f"{REACH} run --json head -c {size} /dev/zero > /dev/null" for size in ("4M", 1)
    )
    gc = f"{REACH} gc --max-size 1M"
    _, _, full, collected, freed = on_a_small_disk(world, large, FILL, small, gc, small)
    assert [full[0], collected[0], freed[0]] == [125, 0, 0], collected
