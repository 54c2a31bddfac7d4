"""`reach map`"""

import os

import pytest

from gates import CONFINED, lines


def test_items_are_never_parsed_by_a_shell(world):
    items = [b"$(touch made)", b"a; touch made", b"it's \"", b"*", b"two\nlines", b"\xff {}"]
    arguments = ("map", "-0", "-j", "1", "--", "printf", "[%s]", "{}")
    done = world.reach(*arguments, input=b"\0".join(items))
    assert done.stdout == b"".join(b"[%s]" % item for item in items)
    assert not os.listdir(world.workspace)


def test_placeholders_give_the_parts_of_a_path(world):
    done = world.reach("map", "echo", "{}", "{.}", "{/}", "{//}", "x{/.}x", input="d/a.tar.gz\n")
    assert done.stdout == b"d/a.tar.gz d/a.tar a.tar.gz d xa.tarx\n"


def test_without_a_placeholder_the_item_comes_last_and_blank_lines_are_no_items(world):
    done = world.reach("map", "-j", "1", "--", "echo", "got", input="a b\r\n\nc")
    assert (done.returncode, done.stdout) == (0, b"got a b\ngot c\n")


def test_an_item_cannot_pose_as_an_option(world):
    (refused,) = world.results("map", "--", "touch", "{}", input="--version\n")
    assert refused["status"] == "error"
    assert world.reach("map", "--", "touch", "--", "{}", input="--version\n").returncode == 0
    assert os.listdir(world.workspace) == ["--version"]


@pytest.mark.parametrize(
    "words", [("sh", "-c", "echo {}"), ("env", "bash", "-c", "-eo", "pipefail", "echo {}")]
)
def test_a_placeholder_in_a_shell_script_is_refused(world, words):
    done = world.reach("map", *CONFINED, "--", *words, input="; touch made\n")
    assert done.returncode == 125 and b'"$1"' in done.stderr
    assert not os.listdir(world.workspace)


def test_a_named_map_does_only_the_new_items(world):
    words = ("sh", "-c", 'echo "$1" >> effects', "sh", "{}")
    for items in ("a\nb\n", "c\nb\na\n"):
        assert world.reach("map", *CONFINED, "--name", "n", *words, input=items).returncode == 0
    assert sorted(lines(world.workspace / "effects")) == ["a", "b", "c"]


def test_nul_bytes_without_the_flag_are_an_error(world):
    done = world.reach("map", "--", "echo", input="a\0b\0")
    assert (done.returncode, done.stdout) == (125, b"")
    assert b"-0" in done.stderr
