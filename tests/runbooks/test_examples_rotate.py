"""examples/rotate, against a process that never stops writing."""

import gzip

import pytest
from example_app import running_app
from example_books import Example, ended


@pytest.fixture
def rotate(world):
    return Example(world, "rotate", {"every: 1s": "every: 0.05s"})


def test_overlapping_rotations_take_turns_and_lose_no_line(world, rotate):
    world.write("slow", "")
    with running_app(world) as (app, _):
        runs = [ended(process) for process in [rotate.start(), rotate.start()]]
        app.terminate()
        written = int(app.stdout.read())
    first, second = sorted((run["steps"] for run in runs), key=lambda steps: steps[0]["began"])
    assert max(step["ended"] or 0 for step in first) <= second[0]["began"]
    archives = sorted(world.workspace.glob("app.log.*"))
    assert [archive.suffix for archive in archives] == [".gz", ".gz"]
    kept = b"".join(gzip.decompress(archive.read_bytes()) for archive in archives)
    kept += (world.workspace / "app.log").read_bytes()
    assert list(map(int, kept.split())) == list(range(written))


def test_a_rotation_takes_up_what_was_left_and_prunes_only_its_own(world, rotate):
    oldest = world.write("app.log.20200101T000000.0Z.gz", "")
    world.write("app.log.20200102T000000.0Z", "left\n")
    half = world.write("app.log.20200102T000000.0Z.gz", "half an archive")
    other = world.write("app.log.evidence.gz", "")
    with running_app(world):
        assert rotate.undecided() == ["compress", "prune"]
        rotate.run("keep=2")
    assert gzip.decompress(half.read_bytes()) == b"left\n"
    assert (oldest.exists(), other.exists()) == (False, True)
