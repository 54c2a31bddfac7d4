"""`reach run` is a faithful pipe."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from reach_sandbox import Reach
from world import REACH

NOISE = random.Random(0).randbytes(3 << 20)


def test_bytes_pass_through_unchanged_from_a_pipe(world):
    done = world.reach("run", "-c", "tee /dev/stderr", input=NOISE)
    assert (done.returncode, done.stdout == NOISE, done.stderr == NOISE) == (0, True, True)


def test_bytes_pass_through_unchanged_from_a_file(world):
    with open(world.write("../noise", NOISE), "rb") as file:
        same = world.reach("run", "--", "cat", stdin=file).stdout == NOISE
    assert same


def test_output_arrives_while_the_command_still_runs(world):
    process = world.start("run", "--", "cat", stdin=subprocess.PIPE)
    for line in (b"one\n", b"two\n"):
        process.stdin.write(line)
        process.stdin.flush()
        assert process.stdout.readline() == line
    process.stdin.close()
    assert process.wait(20) == 0


def test_it_ends_quietly_when_its_reader_does(world):
    process = world.start("run", "--timeout", "20", "--", "seq", "1000000000")
    assert process.stdout.readline() == b"1\n"
    process.stdout.close()
    assert (process.wait(30), process.stderr.read()) == (141, b"")


def test_merged_streams_keep_their_order(world):
    line = "".join(f"echo {n}; echo {n + 1} >&2;" for n in range(0, 200, 2))
    merged = subprocess.check_output(
        [REACH, "run", "-c", line], stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT
    )
    assert list(map(int, merged.split())) == list(range(200))


@pytest.mark.parametrize(("line", "rest"), [("true", b"one\ntwo\n"), ("head -c 4", b"two\n")])
def test_what_a_command_leaves_of_a_file_stays_for_the_next_reader(world, line, rest):
    with open(world.write("input", "one\ntwo\n"), "rb", buffering=0) as file:
        assert world.reach("run", "-c", line, stdin=file).returncode == 0
        assert file.read() == rest


def test_a_job_cannot_write_to_the_file_that_is_its_input(world):
    path = world.write("../input", "precious")
    with open(path, "r+b") as file:
        line = "echo spoiled >&0; echo ran"
        assert world.reach("run", "--yes", "-c", line, stdin=file).stdout == b"ran\n"
    assert path.read_text() == "precious"


def test_a_command_that_wants_the_terminal_fails_instead_of_waiting(world):
    world.write("ask.py", "import os; assert os.read(0, 1) == b''; open('/dev/tty').read(1)")
    ours, theirs = os.openpty()
    with open(ours), open(theirs) as terminal:
        command = [REACH, "run", "--yes", "--timeout", "20", "--", "python3", "ask.py"]
        done = subprocess.run(["setsid", "-wc", *command], stdin=terminal, capture_output=True)
    assert done.returncode == 1
    assert b"No such device or address: '/dev/tty'" in done.stderr


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_names_and_content_need_not_be_utf8(world, monkeypatch, locale):
    monkeypatch.delenv("LC_ALL", raising=False)
    monkeypatch.setenv("LANG", locale)
    name, content = b"caf\xe9 \xc3\xa9\n.txt", b"\xff\x00\xfe\r\n"
    world.write(os.fsdecode(name), content)
    assert world.reach("run", "--", "cat", name).stdout == content
    result = world.result("-c", b"cp '%s' \xff && cat \xff" % name)
    assert os.fsencode(result["stdout"]) == content
    assert b"\xff" in os.listdir(b".")


def test_under_lang_c_a_command_counts_bytes_as_it_does_outside(world, monkeypatch):
    for name in [name for name in os.environ if name.startswith("LC_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C")
    assert world.reach("run", "--", "wc", "-m", input=b"\xc3\xa9").stdout == b"2\n"


def test_a_long_result_holds_both_ends_and_the_path_of_the_whole(world):
    with Reach() as reach:
        long = reach.run(["cat"], input=NOISE)
        exact = reach.run(["cat"], input=NOISE[: 1 << 20])
    kept = long.stdout_bytes
    assert long.truncated
    assert len(kept) <= 1 << 20
    assert (kept[:1000], kept[-1000:]) == (NOISE[:1000], NOISE[-1000:])
    assert b"bytes left out]" in kept
    assert Path(long.stdout_path).read_bytes() == NOISE
    assert (exact.truncated, len(exact.stdout_bytes)) == (False, 1 << 20)


def test_output_that_cannot_be_delivered_is_a_failure(world):
    with open("/dev/full", "wb") as full:
        process = world.start("run", "--", "echo", "lost", stdout=full)
    assert process.wait(20) != 0
    assert b"No space left" in process.stderr.read()
