"""The fuzzer's seeds, and each input with which it has found a fault."""

import pytest
from fuzz_targets import SEEDS, TARGETS

from gates import Gate, kill_while_running

FINDINGS = {
    "shell": [],
    "rules": [],
    "runbooks": [],
    "messages": [b"\x00\x00\x00\x03\x92\x01\xc3"],
}


@pytest.mark.parametrize("name", TARGETS)
def test_each_is_handled(world, name):
    for data in (*SEEDS[name], *FINDINGS[name]):
        TARGETS[name](data)


def test_a_damaged_note_leaves_its_job_unknown(world):
    kill_while_running(world, Gate(world))
    (note,) = world.state.glob("live/*/*.note")
    note.write_bytes(FINDINGS["messages"][0])
    assert world.results("log")[0]["status"] == "unknown"
