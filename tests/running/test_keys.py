"""A key makes a request run at most once."""

import pytest

from gates import CONFINED, Gate, lines
from reach_sandbox import Reach
from world import json_lines

EFFECT = "echo once >> effects; echo out; echo err >&2"


def test_the_same_key_and_request_replay_the_result_whatever_the_policy_and_limits(world):
    with Reach() as reach:
        first = reach.run(f"{EFFECT}; false", key="k")
    with Reach("confined") as reach:
        again = reach.run(f"{EFFECT}; false", key="k", timeout=5)
    assert (first.status, first.stdout, first.replayed) == ("failed", "out\n", False)
    assert again.to_dict() == first.to_dict() | {"replayed": True}
    assert lines(world.workspace / "effects") == ["once"]


def test_twenty_processes_that_race_for_a_key_run_it_once(world):
    racers = [world.start("run", "--json", "--key", "k", "-c", EFFECT) for _ in range(20)]
    results = [json_lines(racer.communicate()[0])[0] for racer in racers]
    assert lines(world.workspace / "effects") == ["once"]
    assert {(each["status"], each["stdout"]) for each in results} == {("ok", "out\n")}
    assert sorted(each["replayed"] for each in results) == [False] + [True] * 19


def test_the_same_key_with_another_command_directory_variable_or_input_is_an_error(world):
    (world.workspace / "sub").mkdir()
    with Reach() as reach:
        assert reach.run(EFFECT, key="k").ok
        others = [reach.run("touch other", key="k")] + [
            reach.run(EFFECT, key="k", **change)
            for change in ({"cwd": "sub"}, {"env": {"A": "1"}}, {"input": "text"})
        ]
        assert reach.run(EFFECT, key="k").replayed
    assert [other.status for other in others] == ["error"] * 4
    assert "different request" in others[0].reason
    assert sorted(path.name for path in world.workspace.rglob("*")) == ["effects", "sub"]


def test_a_key_belongs_to_its_workspace(world):
    for name in ("a", "b"):
        (world.workspace / name).mkdir()
        with Reach(workspace=name) as reach:
            assert reach.run(["echo", name], key="k").stdout == f"{name}\n"


@pytest.mark.parametrize(
    ("policy", "options", "status"),
    [
        ("default", {}, "needs_approval"),
        ("readonly", {}, "denied"),
        ("confined", {"dry_run": True}, "planned"),
    ],
)
def test_what_never_started_does_not_use_up_its_key(world, policy, options, status):
    decoy = world.write("decoy", "")
    with Reach(policy) as reach:
        assert reach.run("rm decoy", key="k", **options).status == status
    assert decoy.exists()
    with Reach("confined") as reach:
        assert reach.run("rm decoy", key="k").ok
    assert not decoy.exists()


def test_a_key_in_flight_is_waited_for_or_with_skip_is_busy(world):
    gate = Gate(world)
    with Reach("confined") as one, Reach("confined") as other:
        first = one.submit(gate.line, key="k")
        gate.wait_for()
        second = other.submit(gate.line, key="k")
        assert other.run(gate.line, key="k", if_busy="skip").status == "busy"
        gate.open()
    assert (second.result().id, second.result().replayed) == (first.result().id, True)
    assert gate.arrivals == 1


def test_a_second_try_that_never_starts_leaves_the_key_used(world):
    failing = "echo once >> effects; false"
    with Reach() as reach:
        reach.run(failing, key="k")
        reach.map([failing], name="n")
    with Reach("readonly") as reach:
        assert reach.run(failing, key="k", retry_failed=True).status == "denied"
        assert reach.map([failing], name="n", retry_failed=True)[0].status == "denied"
    with Reach() as reach:
        assert reach.run(failing, key="k").replayed
        assert reach.map([failing], name="n")[0].replayed


def test_a_replay_repeats_the_bytes_and_the_exit_code_however_long_the_output(world):
    data = bytes(range(256)) * 6000
    arguments = ("run", *CONFINED, "--key", "k", "-c", f"cat; {EFFECT}; exit 3")
    for _ in range(2):
        done = world.reach(*arguments, input=data)
        assert (done.returncode, done.stdout, done.stderr) == (3, data + b"out\n", b"err\n")
    assert world.reach(*arguments, input=data + b"more").returncode == 125
    assert lines(world.workspace / "effects") == ["once"]
