"""Simple pipelines and redirects run without a shell. Nobody should be able to tell."""

import os
import subprocess

import pytest

from reach_sandbox import Reach

LINES = [
    "cat a | sort -r | head -n 1",
    "grep -c one a > out",
    "echo one 'two  three' >> a",
    "sort < a > out",
    "cat a missing > out 2>&1",
    "cat a missing 2>&1 > out",
    "cat missing 2> /dev/null | wc -c",
    "cat a >&2",
    "false | true",
    "true | false",
    "yes | head -n 2",
    "sleep 0.1 | echo early",
    "sort a > a",
    "cat a > nowhere/out",
    "cat < missing | wc -c",
    "cat a > link",
    "cat a > linked/out",
    "cat a > sub",
    "cat missing |& wc -l",
    "echo -n x",
    "echo --version",
    "cat a > /dev/stdout",
]


def populate(folder):
    (folder / "sub").mkdir(parents=True)
    (folder / "a").write_text("one\ntwo\n")
    (folder / "link").symlink_to("sub/target")
    (folder / "linked").symlink_to("sub")
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): (path.read_bytes(), path.stat().st_mode) for path in files}


def test_each_line_does_what_it_does_in_bash(world):
    with Reach() as reach:
        for number, line in enumerate(LINES):
            ours = populate(world.workspace / str(number))
            theirs = populate(world.root / "bash" / str(number))
            result = reach.run(line, cwd=ours)
            expected = subprocess.run(["bash", "-c", line], cwd=theirs, capture_output=True)
            assert result.exit_code == expected.returncode, line
            assert result.stdout_bytes == expected.stdout, line
            assert result.stderr_bytes == expected.stderr, line
            assert contents(ours) == contents(theirs), line


@pytest.mark.parametrize("line", ["cat a | wc -l", "echo x > out", "sort < a 2>&1"])
def test_such_lines_need_no_shell(world, line):
    assert Reach().check(line).analysis.stages


def test_a_redirect_from_a_fifo_waits_within_the_time_limit(world):
    os.mkfifo(world.workspace / "fifo")
    with Reach() as reach:
        assert reach.run("cat < fifo", timeout=0.2).status == "timeout"


def test_a_reader_gets_only_the_outside_file_that_it_names(world):
    world.write("../data/named", "named\n")
    world.write("../data/other", "other\n")
    world.write("list", f"{world.home}/data/other\n")
    with Reach(workers=1) as reach:
        assert reach.run("cat ../data/other").stdout == "other\n"
        result = reach.run("cat ../data/named; xargs cat < list")
    assert result.stdout == "named\n"
    assert "Permission denied" in result.stderr


@pytest.mark.parametrize("line", ["xargs grep -s x < list", "xargs grep x < list 2> /dev/null"])
def test_a_reader_that_would_hide_a_refusal_asks_and_then_gives_the_true_answer(world, line):
    world.write("list", f"{world.write('../data/other', 'x')}\n")
    with Reach() as reach:
        assert reach.run(line).status == "needs_approval"
        assert reach.run(line, yes=True).stdout == "x\n"
        assert reach.run(line, read="../data").stdout == "x\n"


def test_a_walk_above_a_protected_directory_lists_it_as_it_is(world):
    key = world.write("../.ssh/id_rsa", "decoy")
    with Reach() as reach:
        assert reach.run("find ~ -name 'id_*' > found").ok
    assert (world.workspace / "found").read_text() == f"{key}\n"
